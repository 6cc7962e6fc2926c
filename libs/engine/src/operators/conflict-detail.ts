import { EntryNumber } from '../journal/entry';
import { Kind, KIND_NAMES, SIDE_NAMES, type TickBatch } from '../tick/batch';
import { spell } from './details';

/** What is remembered of an accepted tick's content. */
export interface Content {
  readonly timeUs: number;
  readonly side: number;
  /** The tick's numbers, indexed by `EntryNumber`. */
  readonly numbers: Float64Array;
  readonly hasTotal: boolean;
  /** True for format version 1, which kept no number but a correction's price and qty. */
  readonly fingerprinted: boolean;
}

type Values = readonly [name: string, accepted: string, own: string];

const spellNumber = (value: number): string => (Number.isNaN(value) ? 'absent' : String(value));

/** Writes a time with its microseconds, so that two different times never read the same. */
function spellTime(timeUs: number): string {
  const micros = timeUs % 1000;
  return micros === 0 ? spell(timeUs) : spell(timeUs).replace(/Z$/, `${String(micros).padStart(3, '0')}Z`);
}

function spellIdentity(batch: TickBatch, row: number): string {
  const id = batch.getText(batch.idColumn(row), row);
  return id === '' ? `seq ${batch.seq[row]}` : `id ${JSON.stringify(id)}`;
}

/** Names each field in which the row differs from the accepted tick with its identity, and both values. */
export function conflictDetail(batch: TickBatch, row: number, rival: Content): string {
  const start = `a ${KIND_NAMES[batch.kind[row]]} with ${spellIdentity(batch, row)} was accepted with`;
  const differences = knownValues(batch, row, rival)
    .filter(([, accepted, own]) => accepted !== own)
    .map(([name, accepted, own]) => `${name} ${accepted} (this one: ${own})`);
  if (differences.length > 0) return `${start} ${differences.join(', ')}`;
  return `${start} the same time and side, but another price, qty or quote. Release 0.1.0 did not keep its values`;
}

function knownValues(batch: TickBatch, row: number, rival: Content): Values[] {
  const number = (name: string, index: number, column: Float64Array): Values => [
    name,
    spellNumber(rival.numbers[index]),
    spellNumber(column[row]),
  ];
  const hasTotal = batch.hasTotal(row);
  const order: Values[] = [
    ['event_time', spellTime(rival.timeUs), spellTime(batch.timeUs[row])],
    ['side', SIDE_NAMES[rival.side], SIDE_NAMES[batch.side[row]]],
  ];
  const trade = [
    number('price', EntryNumber.Price, batch.price),
    number(rival.hasTotal ? 'total_qty' : 'qty', EntryNumber.Qty, hasTotal ? batch.totalQty : batch.qty),
  ];
  if (rival.fingerprinted) return batch.kind[row] === Kind.Correct ? [...order, ...trade] : order;
  return [
    ...order,
    ...trade,
    number('bid', EntryNumber.Bid, batch.bid),
    number('bid_qty', EntryNumber.BidQty, batch.bidQty),
    number('ask', EntryNumber.Ask, batch.ask),
    number('ask_qty', EntryNumber.AskQty, batch.askQty),
  ];
}
