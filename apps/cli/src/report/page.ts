import type { SieveEvent } from '@ticksieve/engine';
import { formatDuration } from '../config/quantities';
import type { Tally } from '../files/tally';
import { formatCount } from '../printable';
import { LATENESS_BANDS_US, MOST_PLOTTED_FEATURES, type Findings } from './findings';
import { formatTime, markup, table, type Content, type Markup } from './markup';
import { barChart, linePlot } from './plots';
import { STYLE } from './style';

const PLOTTED_SYMBOLS = 6;
const NAMED_FILES = 10;

/** One page with no script and no outside asset. */
export function renderReport(paths: readonly string[], tally: Tally, findings: Findings): string {
  const others =
    paths.length > NAMED_FILES ? ` and ${formatCount(paths.length - NAMED_FILES)} more files` : '';
  return markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>ticksieve replay</title>
<style>${STYLE}</style>
<h1>ticksieve replay</h1>
<p class="note">${formatCount(tally.summary().read)} rows from ${paths.slice(0, NAMED_FILES).join(', ')}${others}. Times are UTC.</p>
<div class="pair"><section>${verdicts(tally)}</section><section>${lateness(findings)}</section></div>
${rejections(tally)}${gaps(findings)}${alerts(findings)}${features(findings)}
</html>
`.text;
}

function verdicts(tally: Tally): Markup {
  const { accepted, duplicate, skipped, unidentified, rejected } = tally.summary();
  const chart = barChart([
    { label: 'accepted', count: accepted },
    { label: 'duplicate', count: duplicate, tone: 'quiet' },
    { label: 'skipped', count: skipped, tone: 'quiet' },
    ...Object.entries(rejected).map(([reason, count]) => ({
      label: `rejected: ${reason}`,
      count,
      tone: 'bad' as const,
    })),
  ]);
  const unchecked = markup`<p class="note">${formatCount(unidentified)} accepted ticks had no event_id or seq, so they could not be checked for duplicates.</p>`;
  return markup`<h2>Verdicts</h2>${chart}${unidentified > 0 ? unchecked : ''}`;
}

function lateness({ lateness }: Findings): Markup {
  const label = (endUs: number, band: number): string => {
    if (endUs === Infinity) return `over ${formatDuration(LATENESS_BANDS_US[band - 1])}`;
    return endUs === 0 ? 'in order' : `up to ${formatDuration(endUs)}`;
  };
  const bars = LATENESS_BANDS_US.map((endUs, band) => ({ label: label(endUs, band), count: lateness[band] }));
  const used = Math.max(1, 1 + lateness.findLastIndex((count) => count > 0));
  return markup`<h2>Lateness</h2>${barChart(bars.slice(0, used))}
<p class="note">How far each accepted tick was behind the newest tick of its symbol.</p>`;
}

function rejections({ examples }: Tally): Content {
  if (examples.length === 0) return '';
  const rows = examples.map(({ reason, file, line, detail }) => [reason, `${file}:${line}`, detail]);
  return markup`<h2>First rejections</h2>${table(['Reason', 'Where', 'Detail'], rows)}`;
}

function gaps(findings: Findings): Markup {
  const count = (type: SieveEvent['type']): string => formatCount(findings.eventCounts.get(type) ?? 0);
  const rows = findings.events.flatMap((event) => {
    if (!('source' in event)) return [];
    const numbers =
      event.type === 'gap' ? [...new Set([event.from_seq, event.to_seq])].join(' to ') : event.seq;
    return [[formatTime(event.as_of_us), event.type, event.symbol, event.source, numbers]];
  });
  if (rows.length === 0)
    return markup`<h2>Gaps</h2><p>None found. Gaps are found only where ticks have a seq.</p>`;
  return markup`<h2>Gaps</h2><p>Gaps: ${count('gap')}. Numbers missing in them: ${formatCount(findings.missingNumbers)}.
Filled later: ${count('gap_filled')}. Sequence resets: ${count('sequence_reset')}.</p>
${firstEvents(['As of', 'Event', 'Symbol', 'Source', 'Numbers'], rows)}`;
}

function alerts({ events, eventCounts }: Findings): Content {
  const rows = events.flatMap((event) =>
    'alert' in event
      ? [[formatTime(event.as_of_us), event.type, event.symbol, event.alert, event.value ?? 'null']]
      : [],
  );
  if (rows.length === 0) return '';
  return markup`<h2>Alerts</h2><p>Raised: ${formatCount(eventCounts.get('alert_raised') ?? 0)}.
Cleared: ${formatCount(eventCounts.get('alert_cleared') ?? 0)}.</p>
${firstEvents(['As of', 'Event', 'Symbol', 'Alert', 'Value'], rows)}`;
}

function firstEvents(headings: string[], rows: Content[][]): Markup {
  return markup`<details${rows.length <= 10 ? ' open' : ''}><summary>The first events of each type</summary>${table(headings, rows)}</details>`;
}

function features({ featureNames, sample }: Findings): Content {
  const names = featureNames.slice(0, MOST_PLOTTED_FEATURES);
  const busiest = sample.busiest(PLOTTED_SYMBOLS);
  if (names.length === 0 || busiest.length === 0) return '';
  const sampled = sample.oneIn > 1;
  const notes = [
    sampled
      ? `Drawn from a sample of 1 record in ${formatCount(sample.oneIn)}, so a brief spike may not show. `
      : '',
    names.length < featureNames.length ? `Only the first ${names.length} features are drawn.` : '',
  ];
  const sections = busiest.map(({ symbol, ticks, timesUs, values }, rank) => {
    const span = `${formatTime(timesUs[0])} to ${formatTime(timesUs[timesUs.length - 1])}`;
    return markup`<details${rank < 2 ? ' open' : ''}><summary><b>${symbol}</b>
<span class="note">${sampled ? 'about ' : ''}${formatCount(ticks)} ticks, ${span}</span></summary>
<div class="plots">${names.map((name, feature) => linePlot(name, timesUs, values(feature)))}</div></details>\n`;
  });
  return markup`<h2>Features of the busiest symbols</h2><p class="note">${notes}</p>${sections}`;
}
