import { Kind, KIND_NAMES, Verdict, type TickBatch } from '@ticksieve/engine';

/** What makes two ticks the same, by the names in the configuration. A part that is absent has no entry. */
type Identity = ReadonlyMap<string, string>;

export interface Difference {
  readonly part: string;
  /** Undefined where the tick has no such part. */
  readonly was: string | undefined;
  readonly now: string | undefined;
}

/**
 * Compares the identities that two mappings give to one topic's records in one partition, which it is shown oldest first.
 *
 * Say that a feed renames `id` to `trade_id`, and the mapping follows. The new mapping finds no id in the old
 * records, just as with a misspelt name. What tells the two apart is a later record in which only the new
 * mapping finds one. So a part that is merely missing is `lost` until such a record shows it `moved`.
 */
export class IdentityComparison {
  /** The first tick that both mappings identify, and differently. */
  altered: Difference | undefined;
  readonly lost = new Map<string, Difference>();
  readonly moved = new Set<string>();
  readonly #horizonUs: number;

  constructor(horizonUs: number) {
    this.#horizonUs = horizonUs;
  }

  /** The batches hold the same records, validated. Only `remembered` ones can be in the state. */
  add(old: TickBatch, fresh: TickBatch, remembered: boolean, from = 0, to = old.count): void {
    for (let row = from; row < to; row++) {
      // A record that the new mapping rejects or skips cannot be accepted twice, so it needs no comparison.
      if (fresh.verdict[row] !== Verdict.Pending) continue;
      const was = old.verdict[row] === Verdict.Pending ? identityOf(old, row) : new Map<string, string>();
      const now = identityOf(fresh, row);
      for (const part of now.keys()) {
        if (was.has(part)) continue;
        this.lost.delete(part);
        this.moved.add(part);
      }
      if (remembered && ID_PARTS.some((part) => was.has(part)))
        this.#compare(was, now, old.timeUs[row], fresh.timeUs[row]);
    }
  }

  #compare(was: Identity, now: Identity, wasUs: number, nowUs: number): void {
    const differences = [...new Set([...was.keys(), ...now.keys()])]
      .map((part) => ({ part, was: was.get(part), now: now.get(part) }))
      .filter((difference) => difference.was !== difference.now);
    const missing = differences.filter((difference) => difference.now === undefined);
    // The seq and the time are part of an identity only where the id is missing, so their appearance is not a further
    // difference.
    const standsIn = ({ part, was }: Difference): boolean =>
      was === undefined && now.has('seq') && (part === 'seq' || part === 'event_time');
    this.altered ??= differences.find((each) => each.now !== undefined && !standsIn(each));
    // An id is forgotten after one horizon, so a copy whose time has moved by more than that would be accepted as a
    // new tick.
    if (nowUs - wasUs > this.#horizonUs)
      this.altered ??= { part: 'event_time', was: `${wasUs}`, now: `${nowUs}` };
    for (const difference of missing) {
      this.lost.set(difference.part, difference);
      this.moved.delete(difference.part);
    }
  }
}

const ID_PARTS = ['dedup.key', 'event_id', 'seq'];

function identityOf(batch: TickBatch, row: number): Identity {
  const parts = new Map<string, string>();
  const addText = (part: string, column: TickBatch['symbol']): boolean => {
    if (column.length[row] > 0) parts.set(part, JSON.stringify(batch.getText(column, row)));
    return parts.has(part);
  };
  const kind = batch.kind[row];
  const hasId = addText('dedup.key', batch.dedupKey) || addText('event_id', batch.eventId);
  if (!hasId && !Number.isNaN(batch.seq[row])) parts.set('seq', `${batch.seq[row]}`);
  if (parts.has('seq') || kind === Kind.Correct || kind === Kind.Release)
    parts.set('event_time', `${batch.timeUs[row]}`);
  addText('symbol', batch.symbol);
  addText('source', batch.source);
  // A record that names no kind is a trade.
  if (kind !== Kind.Trade) parts.set('kind', KIND_NAMES[kind]);
  return parts;
}
