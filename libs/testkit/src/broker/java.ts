import { execFile, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { kafkaClasspath } from './maven';

export const JAVA = process.env.JAVA_HOME ? join(process.env.JAVA_HOME, 'bin', 'java') : 'java';

/** Starts in about half the time, at a lower peak speed. */
export const QUICK_START = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-XX:-UsePerfData'];
export const QUIET = '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn';

const OLDEST_JAVA = 17;

export function javaProblem(): string | undefined {
  const banner = spawnSync(JAVA, ['-version'], { encoding: 'utf8' }).stderr ?? '';
  const major = Number(/version "(\d+)/.exec(banner)?.[1]);
  return major >= OLDEST_JAVA ? undefined : `Kafka needs Java ${OLDEST_JAVA} or later, which was not found`;
}

/** The arguments of `java` that run a main class, or a `.java` file, with Kafka on the class path. */
export async function kafkaToolArguments(main: string, args: readonly string[]): Promise<string[]> {
  return [...QUICK_START, QUIET, '-cp', await kafkaClasspath(), main, ...args];
}

/** Resolves with what the tool printed. */
export async function runKafkaTool(main: string, args: readonly string[]): Promise<string> {
  try {
    const options = { maxBuffer: 1 << 28, timeout: 180_000 };
    return (await promisify(execFile)(JAVA, await kafkaToolArguments(main, args), options)).stdout;
  } catch (cause) {
    const { stdout = '', stderr = String(cause) } = cause as { stdout?: string; stderr?: string };
    throw new Error(`${main} failed:\n${stdout}${stderr}`, { cause });
  }
}

export async function compileJava(
  sources: readonly string[],
  classpath: string,
  outDir: string,
): Promise<void> {
  const javac = ['-m', 'jdk.compiler/com.sun.tools.javac.Main', '-proc:none', '-cp', classpath, '-d', outDir];
  await promisify(execFile)(JAVA, [...QUICK_START, ...javac, ...sources]);
}
