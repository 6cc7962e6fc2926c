import { VERDICT_NAMES, type AlertSpec, type Bar } from '@ticksieve/engine';
import { formatDuration } from '../config/quantities';
import { PLOT_STYLE } from '../plots/style';
import { formatCount } from '../printable';
import script from './browser/main.ts?script';
import { BAR_FIELDS, Bucket, BUCKET_HEAD, plotsId, type Contents, type FeatureFigures } from './contents';
import { formatExact } from './figures';
import { LATENESS_BANDS_US, type Findings } from './findings';
import style from './style.css?raw';

const NAMED_FILES = 10;

const HEAD = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; require-trusted-types-for 'script'">
<title>ticksieve replay</title>
<style>${PLOT_STYLE}${style}</style>
<h1>ticksieve replay</h1>
<noscript>This report needs JavaScript. The totals are also in summary.json.</noscript>
`;

/** One page with no outside asset, in pieces so that it is never in memory as a whole. Its script draws all of it. */
export function* renderReport(paths: readonly string[], findings: Findings): Generator<string> {
  const { settings, symbols, envelopes } = findings;
  const features: FeatureFigures[] = settings.features.map((feature) => ({
    name: feature.name,
    windowUs: 'windowUs' in feature ? feature.windowUs : undefined,
    nulls: 0,
  }));
  const places = [...symbols.names.keys(), symbols.most];
  yield HEAD;
  for (const place of places) {
    const buckets = envelopes.bucketsOf(place);
    const nulls = envelopes.nullsOf(place);
    addFigures(features, place, nulls, buckets);
    if (place === symbols.most) break;
    const plots = encodePlots(nulls, buckets, findings.barsOf(place));
    yield `<script type="text/plain" id="${plotsId(place)}">${plots}</script>\n`;
  }
  const others =
    paths.length > NAMED_FILES ? ` and ${formatCount(paths.length - NAMED_FILES)} more files` : '';
  const contents: Contents = {
    files: paths.slice(0, NAMED_FILES).join(', ') + others,
    verdictNames: VERDICT_NAMES,
    lateness: LATENESS_BANDS_US.map((_, band) => [latenessLabel(band), findings.lateness[band]]),
    symbols: symbols.names,
    counts: places.map((place) => findings.countsOf(place)),
    examples: findings.examples.kept,
    features,
    alerts: settings.alerts.map((alert) => ({
      name: alert.name,
      feature: features.findIndex(({ name }) => name === alert.feature),
      rule: ruleOf(alert),
    })),
    bars: (settings.bars ?? []).map(({ name, everyUs }) => ({ name, everyUs })),
  };
  // With no "<" in it, a feed's text cannot end the element.
  const json = JSON.stringify(contents).replaceAll('<', '\\u003c');
  yield `<script type="application/json" id="contents">${json}</script>\n`;
  yield `<script type="module">${script}</script>\n</html>\n`;
}

function addFigures(
  features: readonly FeatureFigures[],
  place: number,
  nulls: Float64Array,
  buckets: readonly Float64Array[],
): void {
  features.forEach((figures, feature) => {
    let low = Infinity;
    let high = -Infinity;
    for (const bucket of buckets) {
      low = Math.min(low, bucket[BUCKET_HEAD + 2 * feature]);
      high = Math.max(high, bucket[BUCKET_HEAD + 2 * feature + 1]);
    }
    figures.nulls += nulls[feature];
    if (low < (figures.low?.value ?? Infinity)) figures.low = { value: low, place };
    if (high > (figures.high?.value ?? -Infinity)) figures.high = { value: high, place };
  });
}

/** See `plotsId` for the layout. */
function encodePlots(
  nulls: Float64Array,
  buckets: readonly Float64Array[],
  series: readonly Bar[][],
): string {
  const bars = series.flatMap((kept) => [
    kept.length,
    ...kept.flatMap((bar) => BAR_FIELDS.map((field) => bar[field] ?? NaN)),
  ]);
  const cells = new Float64Array(
    nulls.length + 1 + buckets.length * (buckets.at(0)?.length ?? 0) + bars.length,
  );
  cells.set(nulls);
  let at = nulls.length;
  cells[at++] = buckets.length;
  for (const bucket of buckets) {
    const step = bucket[Bucket.Records] === 1 ? 2 : 1;
    for (let cell = 0; cell < bucket.length; cell += cell < BUCKET_HEAD ? 1 : step)
      cells[at++] = bucket[cell];
  }
  cells.set(bars, at);
  return Buffer.from(cells.buffer, 0, 8 * (at + bars.length)).toString('base64');
}

function latenessLabel(band: number): string {
  const endUs = LATENESS_BANDS_US[band];
  if (endUs === Infinity) return `over ${formatDuration(LATENESS_BANDS_US[band - 1])}`;
  return endUs === 0 ? 'in order' : `up to ${formatDuration(endUs)}`;
}

function ruleOf({ feature, above, below, clear }: AlertSpec): string {
  const threshold =
    above === undefined ? `below ${formatExact(below ?? null)}` : `above ${formatExact(above)}`;
  return `${feature} ${threshold}${clear === undefined ? '' : `, clears at ${formatExact(clear)}`}`;
}
