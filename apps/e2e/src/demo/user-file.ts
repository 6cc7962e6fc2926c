import { readFile, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { parse } from 'yaml';
import type { Settings } from '../harness/app';
import { CliProcess, CommandFailure } from '../harness/cli-process';
import { heading } from './screen';

const WRONG_CONFIGURATION = 2;

// The rest of a user's configuration names their own brokers, topics and disks, which the demo must not touch.
const KEPT_SECTIONS = ['input', 'inputs', 'features', 'alerts', 'dedup', 'time', 'sequence'];

export interface Replayed {
  readonly files: readonly string[];
  readonly config: string | undefined;
  readonly outDir: string;
  readonly summary: string;
}

/** Runs `replay`. Files whose columns need a mapping, and have none, get the one that `init` drafts. */
export async function replayFiles(
  files: readonly string[],
  config: string | undefined,
  dir: string,
): Promise<Replayed> {
  const outDir = join(dir, 'replay');
  try {
    const summary = await new CliProcess([
      'replay',
      ...files,
      '--out',
      outDir,
      ...(config ? ['--config', config] : []),
    ]).succeeded();
    return { files, config, outDir, summary };
  } catch (error) {
    if (config || !(error instanceof CommandFailure) || error.ending.status !== WRONG_CONFIGURATION)
      throw error;
  }
  const draft = await new CliProcess(['init', files[0]]).succeeded();
  heading('The columns need a mapping. This is what "ticksieve init" drafts; pass your own with --config.');
  console.log(draft.trimEnd().replace(/^/gm, '  '));
  await writeFile(join(dir, 'draft.yaml'), draft);
  return replayFiles(files, join(dir, 'draft.yaml'), dir);
}

/** What decides verdicts and features. Every scalar stays the text that was typed. */
export async function processingSettings(config: string | undefined): Promise<Settings> {
  if (!config) return {};
  const portable = (key: unknown, value: unknown): unknown => {
    if (key === 'topic') return undefined;
    return key === 'module' && typeof value === 'string' ? resolve(dirname(config), value) : value;
  };
  const all = (parse(await readFile(config, 'utf8'), portable, { schema: 'failsafe', merge: true }) ??
    {}) as Settings;
  return Object.fromEntries(
    Object.entries(all).filter(([key, value]) => KEPT_SECTIONS.includes(key) && value !== ''),
  );
}
