import { mkdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { loadConfig, type Config } from '../config';
import { checkInputs, refuseOverwrite, usageError } from '../files/input-files';
import { readTicks, type ReadOptions } from '../files/read-ticks';
import { withScratchDirectory } from '../files/scratch-directory';
import { Tally } from '../files/tally';
import { formatCount, printable } from '../printable';
import { Findings } from '../report/findings';
import { renderReport } from '../report/page';
import { describeTypes } from './column-types';
import { outputNames, type OutputFormat } from './outputs';
import { Rejections } from './rejections';
import { sieveFiles } from './sieve-files';
import { Verifier } from './verifier';
import { WriteQueue } from './write-queue';

const SUMMARY = 'summary.json';
const TYPES = 'types.json';
const REPORT = 'report.html';

export interface ReplayOptions extends ReadOptions {
  readonly out: string;
  readonly config?: string;
  readonly format: OutputFormat;
  readonly verify?: boolean;
  readonly verifyEvery?: number;
}

export async function replay(paths: string[], options: ReplayOptions): Promise<void> {
  const { out, format } = options;
  const config = await loadConfig(options.config);
  const names = [
    ...outputNames(Boolean(config.barsTopic)).map((name) => `${name}.${format}`),
    ...(format === 'parquet' ? [] : [TYPES]),
    REPORT,
    SUMMARY,
  ];
  checkInputs(paths);
  if (statSync(out, { throwIfNoEntry: false })?.isDirectory() === false)
    throw usageError(`--out ${out} is not a directory`);
  refuseOverwrite(
    paths,
    names.map((name) => join(out, name)),
  );
  mkdirSync(out, { recursive: true });

  const verifier = options.verify ? new Verifier(config, options.verifyEvery ?? 1) : undefined;
  // Results move into place at the end, so a run that fails leaves the earlier ones as they were.
  const { tally, findings, bars } = await withScratchDirectory(out, async (scratch) => {
    const result = await writeResults(paths, config, options, scratch, verifier);
    for (const name of names) renameSync(join(scratch, name), join(out, name));
    return result;
  });

  const events = [...findings.eventCounts].map(([type, count]) => `${formatCount(count)} ${type}`);
  process.stdout.write(tally.describe());
  if (events.length > 0) process.stdout.write(`Events: ${events.join(', ')}.\n`);
  if (bars !== undefined) process.stdout.write(`Bars: ${formatCount(bars)}, with each revision counted.\n`);
  process.stdout.write(
    `The results are in ${printable(out)}. Open ${printable(join(out, REPORT))} in a browser.\n`,
  );
  if (verifier) process.stdout.write(`${verifier.conclude()}\n`);
  tally.requireUsableRow();
}

async function writeResults(
  paths: string[],
  config: Config,
  options: ReplayOptions,
  directory: string,
  verifier: Verifier | undefined,
): Promise<{ tally: Tally; findings: Findings; bars?: number }> {
  const featureNames = config.engine.features.map(({ name }) => name);
  const queue = new WriteQueue({
    directory,
    format: options.format,
    featureNames,
    carriedNames: config.carry.map(({ name }) => name),
    extra: config.engine.extra ?? [],
    hasBars: Boolean(config.barsTopic),
  });
  const rejections = new Rejections();
  const tally = new Tally();
  const findings = new Findings(config.engine);
  let barCount = 0;
  try {
    await sieveFiles(readTicks(paths, config, options), config, directory, {
      async batch(input, results, nowUs) {
        await queue.add(results, input.batch, rejections.of(input));
        barCount += results.bars.length;
        tally.add(input, results.unidentified);
        findings.addRows(input, results);
        findings.addEventsAndBars(results);
        verifier?.batch(input, results, nowUs);
      },
      async ending(results) {
        await queue.add(results);
        barCount += results.bars.length;
        findings.addEventsAndBars(results);
        verifier?.ending(results);
      },
    });
    await queue.close();
  } finally {
    await queue.stop();
  }
  const bars = config.barsTopic ? barCount : undefined;
  if (options.format !== 'parquet') writeFileSync(join(directory, TYPES), describeTypes(config));
  await writeFile(join(directory, REPORT), renderReport(paths, findings));
  writeFileSync(join(directory, SUMMARY), `${JSON.stringify({ ...tally.summary(), bars }, null, 2)}\n`);
  return { tally, findings, bars };
}
