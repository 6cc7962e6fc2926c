import type { Contender } from '../kafka/contender';
import { timeDrain } from '../kafka/drain';
import { BACKLOGS } from '../kafka/feed';
import { warmBroker } from '../kafka/floor';
import { openLab } from '../kafka/lab';
import { ticksieve } from '../kafka/ticksieve';
import { startProbe } from '../measure/probe';
import { alternate } from '../measure/statistics';
import type { Session, Tables } from '../suite';

export async function baselineSuite(session: Session): Promise<Tables> {
  const { brokers } = await session.shared(openLab);
  const backlog = await session.shared(BACKLOGS.random);
  const loop: Contender = {
    name: 'kafkajs loop',
    start: (app) => startProbe('kafkajs-loop', { brokers, app }),
  };
  await session.shared(warmBroker);
  // The loop keeps no state, so its rate on a part of the backlog is its rate on the whole.
  const sides = [
    { contender: ticksieve(session), ticks: backlog.counts.read },
    { contender: loop, ticks: backlog.counts.read / 8 },
  ];
  const [ours, theirs] = await alternate(
    session.runs ?? session.sized(3, 1),
    sides,
    async ({ contender, ticks }) => session.note(await timeDrain(session, contender, backlog, { ticks })),
  );
  return {
    baseline: [
      { program: 'ticksieve', ...ours, timesTheLoop: ours.ticksPerSecond / theirs.ticksPerSecond },
      { program: loop.name, ...theirs, timesTheLoop: 1 },
    ],
  };
}
