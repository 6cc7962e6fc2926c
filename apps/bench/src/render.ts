// Writes the figures of docs/performance.json into docs/performance.md, and draws docs/latency.svg.
import { readFile, writeFile } from 'node:fs/promises';
import { format, resolveConfig } from 'prettier';
import { latencyPlot } from './report/latency-plot';
import { fillTables } from './report/page';
import { readResults, tablesOf } from './report/results-file';

const PAGE = 'docs/performance.md';

const results = readResults(process.argv[2] ?? 'docs/performance.json');
const page = fillTables(await readFile(PAGE, 'utf8'), results);
await writeFile(PAGE, await format(page, { ...(await resolveConfig(PAGE)), filepath: PAGE }));
const { latencyCurve } = tablesOf(results.suites);
if (latencyCurve) await writeFile('docs/latency.svg', latencyPlot(latencyCurve));
