import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { JAVA } from './java';
import { javaReaderArguments } from './java-reader';

export interface ReadRecord {
  readonly partition: number;
  readonly offset: number;
  readonly timestampMs: number;
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers: readonly { readonly key: string; readonly value: Buffer | null }[];
}

export interface ReadOptions {
  readonly partition?: number;
  /**
   * The default is kcat where it is installed. kcat prints headers as text, so ask for `java` where a
   * header holds a comma or a zero byte.
   */
  readonly client?: 'kcat' | 'java';
}

/** Follows the headers, whose length kcat cannot print. */
const END = '\x1e\n';

const KCAT_SETTINGS = [
  'isolation.level=read_committed',
  'check.crcs=true',
  'fetch.wait.max.ms=10',
  'queued.min.messages=1000000',
  'queued.max.messages.kbytes=262144',
];

function kcatArguments(brokers: string, topic: string, partition?: number): string[] {
  return [
    ...['-C', '-e', '-q', '-m', '30', '-o', 'beginning', '-b', brokers, '-t', topic],
    ...(partition === undefined ? [] : ['-p', String(partition)]),
    ...KCAT_SETTINGS.flatMap((setting) => ['-X', setting]),
    ...['-f', String.raw`%p %o %T %K %S\n%k%s%h${END}`],
  ];
}

function parseHeaders(text: string, encoding: BufferEncoding): ReadRecord['headers'] {
  return (text ? text.split(',') : []).map((pair) => {
    const [key, ...rest] = pair.split('=');
    const value = rest.join('=');
    return {
      key: Buffer.from(key, encoding).toString(),
      value: value === 'NULL' ? null : Buffer.from(value, encoding),
    };
  });
}

/** Takes the whole records from the front of the bytes, and returns how many bytes they filled. */
function parseRecords(bytes: Buffer, headerEncoding: BufferEncoding, into: ReadRecord[]): number {
  for (let at = 0; ;) {
    const keyAt = bytes.indexOf(10, at) + 1;
    if (keyAt === 0) return at;
    const numbers = bytes.toString('latin1', at, keyAt).split(' ').map(Number);
    const [partition, offset, timestampMs, keyLength, valueLength] = numbers;
    const valueAt = keyAt + Math.max(keyLength, 0);
    const headersAt = valueAt + Math.max(valueLength, 0);
    const end = bytes.indexOf(END, headersAt);
    if (end < 0) return at;
    into.push({
      partition,
      offset,
      timestampMs,
      key: keyLength < 0 ? null : bytes.subarray(keyAt, valueAt),
      value: valueLength < 0 ? null : bytes.subarray(valueAt, headersAt),
      headers: parseHeaders(bytes.toString('latin1', headersAt, end), headerEncoding),
    });
    at = end + END.length;
  }
}

/** Streams a topic's committed records to its present end, through a client that shares no code with ours. */
export async function* readCommitted(
  brokers: readonly string[],
  topic: string,
  options: ReadOptions = {},
): AsyncGenerator<ReadRecord[]> {
  const client = options.client ?? (spawnSync('kcat', ['-V']).error ? 'java' : 'kcat');
  const child =
    client === 'kcat'
      ? spawn('kcat', kcatArguments(brokers.join(), topic, options.partition))
      : spawn(JAVA, await javaReaderArguments(brokers.join(), topic, options.partition));
  const closed = once(child, 'close');
  let complaints = '';
  child.stderr.on('data', (text) => (complaints += text));
  try {
    let rest = Buffer.alloc(0);
    for await (const chunk of child.stdout) {
      const records: ReadRecord[] = [];
      rest = Buffer.concat([rest, chunk]);
      rest = rest.subarray(parseRecords(rest, client === 'kcat' ? 'latin1' : 'hex', records));
      if (records.length > 0) yield records;
    }
    const [status] = await closed;
    if (status !== 0 || rest.length > 0) throw new Error(`${client} could not read ${topic}: ${complaints}`);
  } finally {
    child.kill('SIGKILL');
  }
}

/** The whole topic, by partition and then offset. */
export async function readAll(
  brokers: readonly string[],
  topic: string,
  options: ReadOptions = {},
): Promise<ReadRecord[]> {
  const chunks: ReadRecord[][] = [];
  for await (const records of readCommitted(brokers, topic, options)) chunks.push(records);
  return chunks.flat().sort((a, b) => a.partition - b.partition || a.offset - b.offset);
}
