import { startProbe } from '../measure/probe';
import type { Session } from '../suite';
import type { Contender } from './contender';
import { timeDrain } from './drain';
import { BACKLOGS, type Backlog } from './feed';
import { openLab } from './lab';

/** A new broker's cost for each tick falls by half or more over this many drains, as its code is compiled. */
const WARMING_DRAINS = 4;

/** Moves the same records as ticksieve and keeps no state, which shows what Kafka and the formats alone cost. */
export function floor(session: Session): Contender {
  return {
    name: 'floor',
    async start(app) {
      const { brokers, registryUrl } = await session.shared(openLab);
      return startProbe('floor', { brokers, registryUrl, app });
    },
  };
}

export async function warmBrokerOn(session: Session, backlog: Backlog): Promise<void> {
  for (let warming = 1; warming <= session.sized(WARMING_DRAINS, 0); warming++)
    session.note({ warming, ...(await timeDrain(session, floor(session), backlog)) });
}

/** For `session.shared`, so that the suites on the default workload warm the broker once between them. */
export async function warmBroker(session: Session): Promise<void> {
  await warmBrokerOn(session, await session.shared(BACKLOGS.random));
}
