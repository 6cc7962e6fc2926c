import type { Tick } from '../tick/plain-tick';
import type { Dice } from './dice';

export type Row = Tick & { readonly skipped?: true };

/** How a stream misbehaves. Each is drawn anew for every stream, so that most troubles also come alone. */
function nastyHabits(dice: Dice) {
  const sometimes = (...shares: number[]) => dice.pick([0, ...shares]);
  return {
    symbols: dice.pick([1, 1, 2, 5, 40]),
    sources: dice.pick([1, 1, 3]),
    startUs: dice.pick([0, 1_700_000_000_000_000]),
    stepUs: dice.pick([1, 3, 10]),
    newestFirst: dice.chance(0.12),
    late: sometimes(0.05, 0.5),
    lateUs: dice.pick([5, 60, 1200]),
    jumps: sometimes(0.002, 0.02),
    ids: dice.pick(['rising', 'rising', 'random', 'random', 'few', 'alike', 'long', 'hex', 'none'] as const),
    noId: sometimes(0, 0.1),
    keyed: sometimes(0, 0, 0.3),
    copies: sometimes(0.1, 0.3),
    reuse: sometimes(0.02, 0.2),
    quotes: sometimes(0.1, 0.6),
    /** The share of trades that carry a bid and an ask. */
    quotedTrades: sometimes(0, 0.1, 0.7),
    amendments: sometimes(0.05, 0.35),
    releases: sometimes(0, 0.03, 0.15),
    noSeq: sometimes(0.2, 1),
    gaps: sometimes(0.03, 0.3),
    resets: sometimes(0.01),
    swaps: sometimes(0.05, 0.3),
    skips: sometimes(0, 0.08),
    faults: sometimes(0.02),
    extremes: sometimes(0.02, 0.4),
    parties: dice.pick([1, 4, 300]),
    /** The share of ticks that begin a run of misdated ones. */
    outliers: sometimes(0, 0.01, 0.08),
    /** The share of ticks that have a running total. */
    totals: sometimes(0, 0.3, 1),
    /** Steps, delays and jumps count in this unit. At a second, a minute lies within most horizons. */
    unitUs: 1,
    /** The share of a quote's sides that it leaves out. */
    oneSided: 0,
  };
}

export type Habits = ReturnType<typeof nastyHabits>;

const MINUTE_US = 60_000_000;
const SIDES = ['BUY', 'SELL', 'BUY', 'SELL', 'UNKNOWN'] as const;
const ODD_PRICES = [0, -0, -37.63, 1e18, -1e18, 9.2e-7, 1e-30, 36743.6, 36743.6, 36743.600001];
const ODD_QUANTITIES = [0, 0, 1e18, 1e9, 1e-8, 1e-30, 0.1];
/** Ids made of these differ only in padding, in high bits, or in where the source ends. */
const ID_PARTS = ['\0', '0', '1', 'A', 'a', 'Y', '0000000000000'];
/** These are packed in the journal unless an `x` becomes another letter, and some differ only in dashes or zeros. */
const HEX_IDS = [
  'xxx',
  'xxx0',
  '000000xxx',
  'x000000000000000x00000000000000x',
  'x0000000-0000-0000-x000-00000000000x',
];
const FAULTS: Partial<Row>[] = [
  { qty: -1 },
  { total_qty: -1 },
  { total_qty: 77 },
  { price: 2e18 },
  { symbol: '' },
  { event_time_us: -1 },
  { seq: 0.5 },
  { event_id: 'é'.repeat(129) },
  { arrival_time_us: -100 },
];

export function nastyStream(dice: Dice, length: number, changes: Partial<Habits> = {}): Row[] {
  const habits = { ...nastyHabits(dice), ...changes };
  const rows: Row[] = [];
  const seqs = new Map<string, number>();
  const totals = new Map<string, number>();
  const { unitUs } = habits;
  let timeUs = habits.startUs + (habits.newestFirst ? length * unitUs : 0);
  /** By symbol: the times of the misdated ticks that are yet to be sent, and of those that were. */
  const outliers = new Map<string, { readonly unsentUs: number[]; readonly sentUs: number[] }>();

  const earlier = () =>
    rows[rows.length - 1 - dice.below(Math.min(rows.length, dice.pick([3, 30, 300, length])))];
  const price = () => (dice.chance(habits.extremes) ? dice.pick(ODD_PRICES) : 100 + dice.below(200) / 100);
  const qty = () => (dice.chance(habits.extremes) ? dice.pick(ODD_QUANTITIES) : 1 + dice.below(50) / 10);
  const mostly = <T>(value: T) => (dice.chance(0.9) ? value : undefined);

  function nextTime(): number {
    if (habits.newestFirst) return (timeUs -= unitUs * dice.below(2));
    timeUs +=
      unitUs * (dice.chance(habits.jumps) ? dice.pick([30, 200, 1000, 5000]) : dice.below(habits.stepUs + 1));
    return Math.max(0, timeUs - (dice.chance(habits.late) ? unitUs * dice.below(habits.lateUs) : 0));
  }

  /** One to four times that lie about a horizon ahead, about a minute, or a day. */
  function outlierRun(): number[] {
    const leadUs = dice.pick([
      30 * unitUs,
      200 * unitUs,
      1000 * unitUs,
      MINUTE_US,
      MINUTE_US,
      1440 * MINUTE_US,
    ]);
    const jitterUs = () => dice.pick([0, 1, unitUs * dice.below(8 * habits.stepUs)]);
    return Array.from({ length: dice.pick([1, 1, 1, 2, 3, 4]) }, () => timeUs + leadUs + jitterUs());
  }

  function nextOutlier(symbol: string): number | undefined {
    if (habits.outliers === 0) return undefined;
    const known = outliers.get(symbol);
    const { unsentUs, sentUs } = known ?? { unsentUs: [], sentUs: [] };
    outliers.set(symbol, { unsentUs, sentUs });
    if (unsentUs.length === 0 && dice.chance(known ? habits.outliers : 0.3)) unsentUs.push(...outlierRun());
    const outlierUs = unsentUs.shift();
    const aheadUs = sentUs.filter((sent) => sent > timeUs);
    if (outlierUs !== undefined) sentUs.push(outlierUs);
    // Behind four outliers every tick may be too old, so the stream soon draws near to them.
    else if (aheadUs.length > 0 && dice.chance(aheadUs.length >= 4 ? 0.3 : 0.02))
      timeUs = Math.max(timeUs, Math.min(...aheadUs) - unitUs * dice.below(40));
    return outlierUs;
  }

  function nextId(): string | undefined {
    if (habits.ids === 'none' || dice.chance(habits.noId)) return undefined;
    if (habits.ids === 'rising') return String(rows.length);
    if (habits.ids === 'alike')
      return Array.from({ length: 1 + dice.below(5) }, () => dice.pick(ID_PARTS)).join('');
    if (habits.ids === 'hex') return dice.pick(HEX_IDS).replace(/x/g, () => dice.pick([...'00009afgA']));
    if (habits.ids === 'few') return String(dice.below(12));
    return (habits.ids === 'long' ? '€'.repeat(dice.below(80)) : '') + dice.below(2 ** 32).toString(36);
  }

  function nextSeq(stream: string): number | undefined {
    if (dice.chance(habits.noSeq)) return undefined;
    const step = dice.chance(habits.gaps) ? 2 + dice.below(8) : 1;
    const seq = dice.chance(habits.resets) ? dice.below(3) : (seqs.get(stream) ?? 0) + step;
    if (dice.chance(habits.swaps)) return Math.max(0, seq - dice.below(dice.pick([6, 100])));
    seqs.set(stream, seq);
    return seq;
  }

  /** It mostly rises, and at times stands, falls a little, falls to about half, or starts again. */
  function nextTotal(stream: string): number {
    const last = totals.get(stream) ?? 1000;
    const total = dice.chance(0.8) ? last + qty() : last * dice.pick([1, 0.99, 0.5, 0.49, 0]);
    totals.set(stream, total > 1e18 ? 0 : total);
    return total;
  }

  function body(): Partial<Row> {
    if (dice.chance(habits.releases)) return { kind: 'RELEASE' };
    const values = { side: dice.pick(SIDES), price: price(), qty: qty() };
    if (dice.chance(habits.amendments))
      return dice.chance(0.4) ? { kind: 'CANCEL' } : { kind: 'CORRECT', ...values };
    if (dice.chance(habits.quotes)) return { kind: 'QUOTE', ...book(0.9) };
    const party = mostly(`p${dice.below(habits.parties)}`);
    return { ...values, party, ...(dice.chance(habits.quotedTrades) && book(0.3)) };
  }

  /** Prices often repeat, so that a trade's quote can keep an earlier size. */
  function book(sizedShare: number): Partial<Row> {
    const side = () => {
      if (habits.oneSided > 0 && dice.chance(habits.oneSided)) return [];
      if (dice.chance(0.08)) return [0, 0];
      const size = dice.chance(habits.extremes / 2) ? -qty() : qty();
      return [mostly(dice.chance(0.5) ? 100 : price()), dice.chance(sizedShare) ? size : undefined];
    };
    const [[bid, bid_qty], [ask, ask_qty]] = [side(), side()];
    return { bid, bid_qty, ask, ask_qty };
  }

  function fresh(): Row {
    const fields = body();
    const namesTrade = fields.kind !== undefined && fields.kind !== 'QUOTE';
    const { symbol, source, event_id, dedup_key } =
      rows.length > 0 && dice.chance(namesTrade ? 0.8 : habits.reuse)
        ? earlier()
        : {
            symbol: `S${Math.floor(habits.symbols * dice.unit() ** 2)}`,
            source: ['', 'X', 'XY'][dice.below(habits.sources)],
            event_id: nextId(),
            dedup_key: dice.chance(habits.keyed) ? `key ${dice.below(length)}` : undefined,
          };
    const seq = nextSeq(`${symbol} ${source}`);
    return {
      symbol,
      source,
      event_id,
      dedup_key,
      seq,
      event_time_us: nextOutlier(symbol) ?? nextTime(),
      ...fields,
      ...(dice.chance(habits.totals) && {
        total_qty: nextTotal(`${symbol} ${source}`),
        qty: dice.chance(0.8) && !fields.kind ? undefined : fields.qty,
      }),
    };
  }

  while (rows.length < length) {
    const row = rows.length > 0 && dice.chance(habits.copies) ? earlier() : fresh();
    if (dice.chance(habits.faults)) rows.push({ ...row, ...dice.pick(FAULTS) });
    else rows.push(dice.chance(habits.skips) ? { ...row, skipped: true } : row);
  }
  return rows;
}
