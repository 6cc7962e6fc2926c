import type { Session } from '../suite';
import { Child } from './child';
import { nodeFlags } from './probe';

export const DIST = '.tools/bench-dist';

/** The product's own build, in a directory that no other build replaces during a measurement. */
export async function buildProduct(): Promise<void> {
  await new Child(process.execPath, ['scripts/build.js'], { TICKSIEVE_DIST: DIST }).finished();
}

export async function startCli(
  session: Session,
  args: readonly string[],
  env?: NodeJS.ProcessEnv,
): Promise<Child> {
  await session.shared(buildProduct);
  return new Child(process.execPath, [...nodeFlags(), `${DIST}/ticksieve.js`, ...args], env);
}
