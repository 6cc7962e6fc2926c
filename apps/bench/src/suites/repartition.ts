import { timeDrain } from '../kafka/drain';
import { BACKLOGS } from '../kafka/feed';
import { warmBroker } from '../kafka/floor';
import { BOTH_CORES, ticksieve } from '../kafka/ticksieve';
import { alternate } from '../measure/statistics';
import type { Session, Tables } from '../suite';

export async function repartitionSuite(session: Session): Promise<Tables> {
  const backlog = await session.shared(BACKLOGS.random);
  await session.shared(warmBroker);
  const [keyed, repartitioned] = await alternate(
    session.runs ?? session.sized(3, 1),
    [false, true],
    async (repartition) => {
      const contender = ticksieve(session, { config: { ...BOTH_CORES.config, input: { repartition } } });
      return session.note(await timeDrain(session, contender, backlog, { repartition }));
    },
  );
  return {
    repartition: [
      { input: 'keyed', ...keyed, ofTheFirst: 1 },
      {
        input: 'repartitioned',
        ...repartitioned,
        ofTheFirst: repartitioned.ticksPerSecond / keyed.ticksPerSecond,
      },
    ],
  };
}
