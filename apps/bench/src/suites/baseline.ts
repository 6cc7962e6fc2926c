import type { Contender } from '../kafka/contender';
import { timeDrain, type DrainFigures } from '../kafka/drain';
import { BACKLOGS } from '../kafka/feed';
import { openLab } from '../kafka/lab';
import { ticksieve } from '../kafka/ticksieve';
import { startProbe } from '../measure/probe';
import { medians } from '../measure/statistics';
import type { Session, Tables } from '../suite';

export async function baselineSuite(session: Session): Promise<Tables> {
  const { brokers } = await session.shared(openLab);
  const backlog = await session.shared(BACKLOGS.random);
  const loop: Contender = {
    name: 'kafkajs loop',
    start: (app) => startProbe('kafkajs-loop', { brokers, app }),
  };
  const runs: DrainFigures[][] = [[], []];
  for (let left = session.sized(3, 1); left > 0; left--) {
    runs[0].push(session.note(await timeDrain(session, ticksieve(session), backlog)));
    // The loop keeps no state, so its rate on a part of the backlog is its rate on the whole.
    runs[1].push(session.note(await timeDrain(session, loop, backlog, { ticks: backlog.counts.read / 8 })));
  }
  const [ours, theirs] = runs.map((figures) => medians(figures));
  return {
    baseline: [
      { program: 'ticksieve', ...ours, timesTheLoop: ours.ticksPerSecond / theirs.ticksPerSecond },
      { program: loop.name, ...theirs, timesTheLoop: 1 },
    ],
  };
}
