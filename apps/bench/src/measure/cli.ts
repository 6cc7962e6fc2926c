import type { Session } from '../suite';
import { Child } from './child';
import { nodeFlags } from './probe';

export const DIST = '.tools/bench-dist';

/** The product's own build, in a directory that no other build replaces during a measurement. */
export async function buildProduct(): Promise<void> {
  await new Child(process.execPath, ['scripts/build.js'], { TICKSIEVE_DIST: DIST }).finished();
}

export interface CliOptions {
  readonly env?: NodeJS.ProcessEnv;
  /** Another build's script. By default this checkout is built and run. */
  readonly cli?: string;
  /** Each thread writes a CPU profile into this directory, unless the process is killed. */
  readonly profile?: string;
  /** The process is killed after this long. */
  readonly longestMs?: number;
}

export async function startCli(
  session: Session,
  args: readonly string[],
  { env, cli, profile, longestMs }: CliOptions = {},
): Promise<Child> {
  if (cli === undefined) await session.shared(buildProduct);
  const flags = [...nodeFlags(), ...(profile ? ['--cpu-prof', `--cpu-prof-dir=${profile}`] : [])];
  return new Child(process.execPath, [...flags, cli ?? `${DIST}/ticksieve.js`, ...args], env, longestMs);
}
