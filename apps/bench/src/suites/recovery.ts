import { drain } from '../kafka/drain';
import { BACKLOGS } from '../kafka/feed';
import { endOffsets, openLab } from '../kafka/lab';
import { kafkaStreams } from '../kafka/peer';
import { Restarts } from '../kafka/restarts';
import { BOTH_CORES, ticksieve } from '../kafka/ticksieve';
import { sum } from '../measure/statistics';
import type { Row, Session, Tables } from '../suite';
import { killedApps } from './drain';

/** Adds ticks to the shared backlog, so it runs after every suite that counts them. */
export async function recoverySuite(session: Session): Promise<Tables> {
  const lab = await session.shared(openLab);
  const backlog = await session.shared(BACKLOGS.random);
  const killed = await session.shared(killedApps);
  const sides: Row[][] = [];
  for (const contender of [ticksieve(session, BOTH_CORES), kafkaStreams(session)]) {
    const ticks = sum(await endOffsets(lab.log, backlog.feed.topic));
    const app = killed.get(contender.name) ?? (await drain(session, contender, backlog, { ticks })).app;
    sides.push(await new Restarts(session, lab, contender, app, backlog).measure());
    await lab.remove(app);
  }
  const [ours, peer] = sides;
  return {
    recovery: ours.flatMap((row, step) => [
      {
        ...row,
        firstOutputRatio: Number(row.firstOutputSeconds) / Number(peer[step].firstOutputSeconds),
        everyPartitionRatio: Number(row.everyPartitionSeconds) / Number(peer[step].everyPartitionSeconds),
      },
      peer[step],
    ]),
  };
}
