import { Markup } from './markup';

export const STYLE = new Markup(`
:root { color-scheme: light dark; --line: light-dark(#1f6feb, #58a6ff); --rule: #8884; --dim: light-dark(#59636e, #9198a1); }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1120px; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { margin-bottom: 0; }
h2 { margin: 2rem 0 .5rem; border-bottom: 1px solid var(--rule); }
.note, small { color: var(--dim); }
table { border-collapse: collapse; width: 100%; margin: .5rem 0; font-variant-numeric: tabular-nums; }
th, td { text-align: left; vertical-align: top; padding: .15rem 1rem .15rem 0; }
th, td:first-child { white-space: nowrap; }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(420px, 100%), 1fr)); gap: 0 3rem; }
.bars th { font-weight: normal; }
.bars td { text-align: right; white-space: nowrap; vertical-align: middle; }
.bars td:last-child { width: 45%; padding-right: 0; }
.bars div { height: .8rem; min-width: 2px; background: var(--line); }
.bars .quiet { background: #8c959f; }
.bars .bad { background: #d1242f; }
summary { cursor: pointer; margin: .75rem 0; }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(240px, 1fr)); gap: .75rem; }
figure { margin: 0; padding: .5rem .75rem; border: 1px solid var(--rule); border-radius: 6px; }
figcaption { font-weight: 600; }
svg { display: block; }
path { fill: none; stroke: var(--line); stroke-width: 1.2; stroke-linecap: round; stroke-linejoin: round; }
`);
