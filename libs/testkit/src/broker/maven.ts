import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import KAFKA_JARS from './kafka-jars.json';
import ZOOKEEPER_KAFKA_JARS from './kafka-zookeeper-jars.json';

export const KAFKA_VERSION = '4.1.2';

const MAVEN_CENTRAL = 'https://repo.maven.apache.org/maven2';
const DOWNLOADS_AT_ONCE = 6;
const DOWNLOAD_TIMEOUT_MS = 600_000;

/** A file of a Maven repository, such as `org/apache/avro/avro/1.12.0/avro-1.12.0.jar`. */
export interface PinnedFile {
  readonly path: string;
  readonly sha256: string;
}

export function cacheDir(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'ticksieve');
}

/** Several processes may fill the cache at once, so a file appears there whole or not at all. */
export async function writeCached(file: string, bytes: Uint8Array | string): Promise<void> {
  const partial = `${file}.${randomUUID()}`;
  await mkdir(dirname(file), { recursive: true });
  await writeFile(partial, bytes);
  await rename(partial, file);
}

async function download(pinned: PinnedFile, file: string): Promise<void> {
  const repository = process.env.TICKSIEVE_MAVEN_MIRROR || MAVEN_CENTRAL;
  const url = `${repository.replace(/\/$/, '')}/${pinned.path}`;
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) });
    if (!response.ok) throw new Error(`status ${response.status}`);
    const bytes = new Uint8Array(await response.arrayBuffer());
    if (createHash('sha256').update(bytes).digest('hex') !== pinned.sha256) throw new Error('wrong checksum');
    await writeCached(file, bytes);
  } catch (cause) {
    const remedy = 'set TICKSIEVE_MAVEN_MIRROR to a Maven repository that this machine can reach';
    throw new Error(`could not download ${url} (${(cause as Error).message}); ${remedy}`, { cause });
  }
}

/** Downloads whatever the cache lacks, and returns the local paths in the same order. */
export async function fetchJars(files: readonly PinnedFile[]): Promise<string[]> {
  const localPath = (pinned: PinnedFile): string => join(cacheDir(), 'maven', pinned.path);
  const missing = files.filter((pinned) => !existsSync(localPath(pinned)));
  if (missing.length > 0) console.error(`Downloading ${missing.length} file(s) into ${cacheDir()}, once...`);
  const work = async (): Promise<void> => {
    for (let next = missing.pop(); next; next = missing.pop()) await download(next, localPath(next));
  };
  await Promise.all(Array.from({ length: DOWNLOADS_AT_ONCE }, work));
  return files.map(localPath);
}

/** The broker, the Java client and Kafka's tools. */
export async function kafkaClasspath(): Promise<string> {
  return (await fetchJars(KAFKA_JARS)).join(delimiter);
}

/** Kafka 3.9, the last to run on ZooKeeper, and ZooKeeper itself. */
export async function zooKeeperKafkaClasspath(): Promise<string> {
  return (await fetchJars(ZOOKEEPER_KAFKA_JARS)).join(delimiter);
}
