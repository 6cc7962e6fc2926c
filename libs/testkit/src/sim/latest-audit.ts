import { decodeText } from '@ticksieve/engine';
import { compareLists, compareRecords, Finding } from './comparisons';
import { LATEST_TOPIC, PLAIN_FEATURES } from './language';
import type { SimFeatures } from './sim-codec';
import type { Instance, World } from './world';

/** A record that no tick caused may have been summed in another order. */
function digestOf({ symbol, values }: Pick<SimFeatures, 'symbol' | 'values'>): string {
  return `${symbol} ${values.slice(0, PLAIN_FEATURES).map((value) => Number((value ?? NaN).toFixed(6)))}`;
}

function newestOf(records: readonly SimFeatures[]): SimFeatures[] {
  return [...new Map(records.map((record) => [record.symbol, record])).values()];
}

/**
 * The topic must end with each symbol's newest features, and have at most one record of a symbol in a commit. `caused`
 * has a record for every accepted tick. Where the topic was there `throughout`, nothing had to be filled in.
 */
export function compareLatest(
  world: World,
  partition: number,
  caused: readonly SimFeatures[],
  emitted: readonly SimFeatures[],
  throughout: boolean,
): string | undefined {
  const latest = world.read<SimFeatures>(LATEST_TOPIC, partition);
  const seen = new Map<string, unknown>();
  for (const { key, transaction } of world.broker.partitionsOf(LATEST_TOPIC)[partition].committed()) {
    const symbol = decodeText(key ?? new Uint8Array());
    if (seen.get(symbol) === transaction) return `${symbol} is twice in one commit`;
    seen.set(symbol, transaction);
  }
  const describe = (records: readonly SimFeatures[]): string[] =>
    newestOf(records)
      .map((record) => (throughout ? JSON.stringify(record) : digestOf(record)))
      .sort();
  return compareRecords(caused, latest, 'latest') ?? compareLists(describe(emitted), describe(latest));
}

/** The owners' pages together must have each symbol once, with the values of the topic. */
export async function auditListing(world: World, instances: readonly Instance[]): Promise<void> {
  const written = (): string[] => newestOf(world.read<SimFeatures>(LATEST_TOPIC)).map(digestOf).sort();
  const before = written();
  const listed: string[] = [];
  for (const { runtime } of instances) {
    for (const { partition } of runtime.status().partitions.filter(({ owner }) => owner?.local)) {
      for (let from: number | undefined = 0; from !== undefined;) {
        const { symbols, next }: Awaited<ReturnType<typeof runtime.listFeatures>> = await world.finish(
          runtime.listFeatures(partition, { from, limit: 2 }),
        );
        for (const { symbol, features } of symbols)
          listed.push(digestOf({ symbol, values: Object.values(features) }));
        from = next;
      }
    }
  }
  const after = written();
  // An idle refresh may come while the pages are read.
  const fault = compareLists(
    before.map((digest, index) => (listed.includes(digest) ? digest : after[index])),
    listed.sort(),
  );
  if (fault) throw new Finding(`listing: ${fault}`);
}
