import { setTimeout as sleep } from 'node:timers/promises';
import { DEFAULT_LAUNCH } from '../kafka/contender';
import { progressOf } from '../kafka/drain';
import { loadBacklog } from '../kafka/feed';
import { openLab } from '../kafka/lab';
import { ticksieve } from '../kafka/ticksieve';
import { cpuSeconds } from '../measure/usage';
import type { Row, Session, Tables } from '../suite';
import { workload } from '../workload';

/** A caught-up instance with no input. With refreshes on, 1,000 symbols have windows that are emptying. */
export async function idleSuite(session: Session): Promise<Tables> {
  const lab = await session.shared(openLab);
  const { feed, counts } = await loadBacklog(session, workload('random', session.sized(200_000, 2000)));
  const idle: Row[] = [];
  for (const every of session.sized(['1s', 'off'], ['1s'])) {
    const app = await lab.newApp(feed.topic);
    const child = await ticksieve(session, { config: { idle: { every } } }).start(app, DEFAULT_LAUNCH);
    try {
      const progress = progressOf(lab, app);
      await child.until('catching up', async () => (await progress()) >= counts.read, 100);
      const seconds = session.sized(10, 0.5);
      await sleep(400 * seconds);
      const before = cpuSeconds(child.pid);
      await sleep(1000 * seconds);
      const oneCorePercent = (100 * (cpuSeconds(child.pid) - before)) / seconds;
      idle.push(session.note({ case: `idle.every: ${every}`, oneCorePercent }));
    } finally {
      await child.stop('SIGKILL');
      await lab.remove(app);
    }
  }
  return { idle };
}
