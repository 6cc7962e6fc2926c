import { createHash } from 'node:crypto';
import { PLOT_STYLE } from '../plots/style';
import script from './page/browser/main.ts?script';
import html from './page/index.html?raw';
import pageStyle from './page/style.css?raw';

const style = PLOT_STYLE + pageStyle;

/** One document, the same for everyone. Its script fetches the data and only ever sets it as text. */
export const PAGE = html
  .replace('<!-- style -->', () => `<style>${style}</style>`)
  .replace('<!-- script -->', () => `<script type="module">${script}</script>`);

/** A browser hashes inline text after it has normalised the line ends. */
function hashOf(text: string): string {
  return `'sha256-${createHash('sha256').update(text.replaceAll('\r\n', '\n')).digest('base64')}'`;
}

export const PAGE_POLICY = [
  "default-src 'none'",
  `script-src ${hashOf(script)}`,
  `style-src ${hashOf(style)}`,
  "connect-src 'self'",
  'img-src data:',
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');
