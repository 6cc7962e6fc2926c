import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../harness/until';
import { FAULTS, type Fault, type Scene } from './faults';
import type { Instance } from './instance';

const FAULTS_A_WAVE = 5;
const LONGEST_PAUSE_MS = 1200;
const RECOVERY_MS = 120_000;

/**
 * Strikes in waves of overlapping faults. After each wave every partition has to commit again, so that a
 * stall fails the run and the next wave hits a group at work. Resolves with the count of each fault.
 */
export async function storm(
  stage: Omit<Scene, 'instance'>,
  instances: readonly Instance[],
  faults: number,
  report: (line: string) => void,
): Promise<Map<string, number>> {
  const { dice } = stage;
  const weighted = FAULTS.flatMap((fault) => Array<Fault>(fault.weight).fill(fault));
  const struck = new Map<string, number>();
  const busy = new Map<unknown, Promise<unknown>>();
  const failures: unknown[] = [];

  for (let number = 1; number <= faults; number++) {
    // Each kind comes once before chance takes over, so that a short run has them all.
    const fault = FAULTS[number - 1] ?? dice.pick(weighted);
    const candidates = (): Instance[] => instances.filter((each) => each.isUp && !busy.has(each));
    if (fault.target === 'instance') await until('an instance that is up', () => candidates().length > 0);
    const instance = dice.pick(candidates());
    const target = fault.target === 'instance' ? instance : fault.target;
    await busy.get(target);

    report(`${number}: ${fault.name}${target === instance ? `, instance ${instance.name}` : ''}`);
    struck.set(fault.name, (struck.get(fault.name) ?? 0) + 1);
    const striking = fault.strike({ ...stage, instance }).catch((error: unknown) => failures.push(error));
    busy.set(
      target,
      striking.finally(() => busy.delete(target)),
    );
    await sleep(dice.between(0, LONGEST_PAUSE_MS));

    if (number === faults) await Promise.all(busy.values());
    if (number % FAULTS_A_WAVE === 0 || number === faults) await everyPartitionCommits(stage);
    if (failures.length > 0) throw failures[0];
  }
  return struck;
}

async function everyPartitionCommits({ app }: Pick<Scene, 'app'>): Promise<void> {
  const before = await app.offsets();
  const advanced = async (): Promise<boolean> => {
    await sleep(300);
    return (await app.offsets()).every(({ committed }, partition) => committed > before[partition].committed);
  };
  await until('every partition to commit again', advanced, RECOVERY_MS);
}
