import { assert, Results, TickBatch } from '@ticksieve/engine';
import type { OutputEncoder } from '../ports/codec';
import { NO_HEADERS } from '../ports/records';
import { topicUnfit } from '../refusals';
import { extraOf } from '../state/rules';
import type { Topology } from '../topology';
import type { LatestMark } from './offset-metadata';
import type { Recovered } from './recovery';
import type { TaskAttempt } from './task-attempt';

/** They are all in memory together, whatever the budget. */
const SYMBOLS_AT_ONCE = 1024;

/** Where the present topic of latest values stands, given the last commit's mark. */
export function resumeLatest(stored: LatestMark | undefined, { latest }: Topology): LatestMark | undefined {
  if (!latest) return undefined;
  if (stored?.topicId !== latest.id) return { topicId: latest.id, partitions: latest.partitions, next: 0 };
  if (stored.partitions === latest.partitions) return stored;
  throw topicUnfit(
    latest.name,
    `had ${stored.partitions} partitions and now has ${latest.partitions}, so a symbol would keep an old value in its former partition`,
    'Delete it or name a new topics.latest, and ticksieve fills it again.',
  );
}

/**
 * Writes every known symbol's values to a topic of latest values that lacks them, since a quiet symbol may never have
 * another record. It ends before the task reads any input, so it replaces no tick's record. Each commit notes how far
 * it has come, so no symbol is written twice.
 */
export async function backfillLatest(
  { context, commit, scope }: TaskAttempt,
  recovered: Recovered,
  { latest: encode }: OutputEncoder,
): Promise<void> {
  const { stateManager } = recovered;
  const topic = context.topology.latest;
  if (!topic || recovered.latest?.next === undefined || stateManager.featureCount === 0) return;
  assert(encode, 'a topic of latest values has an encoder');
  const rows = Math.min(context.tuning.batchRows, SYMBOLS_AT_ONCE);
  const batch = new TickBatch(rows, extraOf(stateManager.rules));
  const results = new Results(stateManager.featureCount, rows);
  while (recovered.latest.next !== undefined) {
    await context.turns.take();
    scope.check();
    const next: number | undefined = await stateManager.run(
      stateManager.engine.list({ from: recovered.latest.next }, batch, results),
    );
    for (let row = 0; row < batch.count; row++)
      encode(commit.writer(topic), batch, results, row, 'idle', NO_HEADERS);
    recovered.latest = { ...recovered.latest, next };
    if (commit.transactions.full) await commit.transactions.drain(commit);
  }
  await commit.flush();
}
