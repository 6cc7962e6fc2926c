import { sampleFile, type FileFormat } from '@ticksieve/codec';
import { SieveError } from '@ticksieve/engine';
import { existsSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { TODO_TAG } from '../config/document';
import { checkInputs, STANDARD_STREAM, usageError } from '../files/input-files';
import { draftConfig, type Origin } from './draft';
import { nameColumns } from './headerless';
import { Sample } from './sample';

export interface InitOptions {
  readonly out: string;
  readonly inputFormat?: FileFormat;
  readonly encoding?: string;
  readonly topic?: string;
  readonly config?: string;
}

export async function init(path: string | undefined, options: InitOptions): Promise<void> {
  const { out, topic } = options;
  const source = path ?? topic;
  if (source === undefined || (path !== undefined && topic !== undefined))
    throw usageError('Name either a file or a --topic to sample.');
  if (out !== STANDARD_STREAM && existsSync(out))
    throw usageError(`${out} exists already. Remove it, or choose another --out.`);
  const sample = new Sample();
  const origin = await (topic === undefined ? readFile : readTopic)(source, options, sample);
  if (sample.read === 0) throw new SieveError('fatal', 'empty_sample', `${source} has no records to go by`);
  const { text, open } = draftConfig(sample.records, origin);
  if (out === STANDARD_STREAM) process.stdout.write(text);
  else writeFileSync(out, text, { flag: 'wx' });
  if (open > 0)
    process.stderr.write(
      `Settle the lines marked ${TODO_TAG} (${open}) before you use this configuration.\n`,
    );
}

async function readFile(
  path: string,
  { inputFormat, encoding }: InitOptions,
  sample: Sample,
): Promise<Origin> {
  checkInputs([path]);
  let columns: string[] | undefined;
  const complete = await sampleFile(
    path,
    { format: inputFormat, encoding },
    {
      nameColumns: (firstRow) => (columns = nameColumns(firstRow)),
      take: (record, bytes) => sample.take(record, bytes),
    },
  );
  return { name: basename(path), read: sample.read, complete, columns, encoding };
}

async function readTopic(topic: string, { config }: InitOptions, sample: Sample): Promise<Origin> {
  const [{ loadConfig }, { sampleTopic }] = await Promise.all([
    import('../config'),
    import('./sample-topic'),
  ]);
  const envelopes = await sampleTopic(await loadConfig(config), topic, sample);
  return { name: topic, read: sample.read, envelopes };
}
