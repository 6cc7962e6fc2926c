import { sampleFile, type FileFormat, type FileSample } from '@ticksieve/codec';
import { SieveError } from '@ticksieve/engine';
import { existsSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { checkInputs, STANDARD_STREAM, usageError } from '../files/input-files';
import { draftConfig } from './draft';
import type { Sample } from './guess-fields';

const SAMPLE_ROWS = 1000;

export interface InitOptions {
  readonly out: string;
  readonly inputFormat?: FileFormat;
}

export async function init(path: string, { out, inputFormat }: InitOptions): Promise<void> {
  checkInputs([path]);
  if (out !== STANDARD_STREAM && existsSync(out))
    throw usageError(`${out} exists already. Remove it, or choose another --out.`);
  const sample = await sampleFile(path, SAMPLE_ROWS, { format: inputFormat });
  if (sample.header.length === 0)
    throw new SieveError('fatal', 'empty_sample', `${path} has no columns to go by`);
  // Names are not numbers, so such a first line is data.
  const headerless =
    sample.format === 'csv' && sample.header.some((column) => /^-?\d+(\.\d+)?$/.test(column));
  const draft = draftConfig(basename(path), headerless ? numberColumns(sample) : sample, headerless);
  if (out === STANDARD_STREAM) process.stdout.write(draft);
  else writeFileSync(out, draft, { flag: 'wx' });
  const open = draft.match(/# TODO:/g)?.length ?? 0;
  if (open > 0)
    process.stderr.write(`Settle the lines marked TODO (${open}) before you use this configuration.\n`);
}

function numberColumns({ header }: FileSample): Sample {
  const columns = header.map((_, index) => `column${index + 1}`);
  return { columns, rows: [] };
}
