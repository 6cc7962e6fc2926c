import type { Contender } from '../kafka/contender';
import { timeDrain } from '../kafka/drain';
import { BACKLOGS } from '../kafka/feed';
import { openLab } from '../kafka/lab';
import { ticksieve } from '../kafka/ticksieve';
import { startProbe } from '../measure/probe';
import type { Session, Tables } from '../suite';

export async function baselineSuite(session: Session): Promise<Tables> {
  const { brokers } = await session.shared(openLab);
  const backlog = await session.shared(BACKLOGS.random);
  const loop: Contender = {
    name: 'kafkajs loop',
    start: (app) => startProbe('kafkajs-loop', { brokers, app }),
  };
  const ours = await timeDrain(session, ticksieve(session), backlog);
  // The loop keeps no state, so its rate on a part of the backlog is its rate on the whole.
  const theirs = await timeDrain(session, loop, backlog, { ticks: backlog.counts.read / 4 });
  return {
    baseline: [
      { program: 'ticksieve', ...ours, timesTheLoop: ours.ticksPerSecond / theirs.ticksPerSecond },
      { program: loop.name, ...theirs, timesTheLoop: 1 },
    ],
  };
}
