import { crc32 } from 'node:zlib';
import type { Log, RecordColumns } from '@ticksieve/runtime';
import { runProbe } from '../measure/probe';
import { hex, sum } from '../measure/statistics';
import type { AuditFigures, AuditJob } from '../probes/audit-job';
import type { Session } from '../suite';
import type { Backlog } from './feed';
import { FeaturesHead, follow } from './follow';
import { eachPartition, endOffsets, openLab, type App } from './lab';

export type Audit = AuditFigures & { readonly cleanRecords: number; readonly cleanHash: string };

async function scan(
  log: Log,
  topic: string,
  take: (records: RecordColumns, partition: number) => void,
): Promise<void> {
  await eachPartition(async (partition) => {
    const to = (await log.bounds(topic, partition)).stableEnd;
    await follow(log, { topic, partition, from: 0, to }, (records) => take(records, partition)).done;
  });
}

function hashValues(hash: number, { count, view, valueAt, valueLength }: RecordColumns): number {
  for (let row = 0; row < count; row++) {
    const end = valueAt[row] + valueLength[row];
    for (let at = valueAt[row]; at < end; at += 4) {
      hash = Math.imul(hash ^ view.getInt32(Math.min(at, end - 4)), 0x9e3779b1);
      hash ^= hash >>> 15;
    }
  }
  return hash;
}

/** Counts and hashes all the output, and has the oracle judge one partition record by record. Throws on any fault. */
export async function audit(session: Session, app: App, backlog: Backlog): Promise<Audit> {
  const { log, brokers, registryUrl } = await session.shared(openLab);
  const sizes = await endOffsets(log, app.topics.input);
  const hashes = new Int32Array(sizes.length);
  const head = new FeaturesHead();
  const counts = { clean: 0, features: 0, rejected: sum(await endOffsets(log, app.topics.rejected)) };
  await scan(log, app.topics.clean, (records, partition) => {
    counts.clean += records.count;
    hashes[partition] = hashValues(hashes[partition], records);
  });
  await scan(log, app.topics.features, (records) => {
    for (let row = 0; row < records.count; row++) if (head.tickTimeUs(records, row) >= 0) counts.features++;
  });
  const { accepted } = backlog.counts;
  if (counts.clean !== accepted || counts.features !== accepted || counts.rejected > 0) {
    throw new Error(`${accepted} ticks are distinct, but the output has ${JSON.stringify(counts)}`);
  }
  // The oracle is slow, so at full size it takes the smallest partition.
  const partition = sizes.indexOf(session.sized(Math.min, Math.max)(...sizes));
  const job: AuditJob = { brokers, registryUrl, topics: app.topics, partition };
  return {
    cleanRecords: counts.clean,
    cleanHash: hex(crc32(hashes)),
    ...(await runProbe<AuditFigures>('audit', job)),
  };
}
