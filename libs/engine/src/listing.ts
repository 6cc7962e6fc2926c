import { encodeText } from './bytes';
import type { Pipeline } from './operators/pipeline';
import type { Results } from './results';
import type { Directory } from './state/directory';
import type { Symbols } from './state/symbols';
import { Verdict, type TickBatch } from './tick/batch';
import type { Work } from './work';

export interface SymbolQuery {
  /** Symbols are numbered from 0, and keep their numbers until they retire. */
  readonly from: number;
  /** Lists only the names that start with `prefix` and contain `search`. Both ignore the case of A to Z. */
  readonly prefix?: string;
  readonly search?: string;
}

/** Fills the batch with a row for each symbol that has had a tick accepted. Only those that match are read. */
export function* listSymbols(
  directory: Directory,
  symbols: Symbols,
  { clocks, punctuator }: Pipeline,
  query: SymbolQuery,
  batch: TickBatch,
  results: Results,
): Work<number | undefined> {
  const [prefix, search] = [query.prefix, query.search].map((text = '') => encodeText(text).map(foldCase));
  const matches = (name: Uint8Array, start: number, end: number): boolean => {
    if (!holdsAt(name, start, end, prefix)) return false;
    for (let at = start; at < end; at++) if (holdsAt(name, at, end, search)) return true;
    return false;
  };
  const taken: { symbol: number; at: number }[] = [];
  symbols.relieve();
  let next = directory.names.next(query.from, matches);
  for (; next !== undefined && taken.length < batch.capacity; next = directory.names.next(next + 1, matches))
    taken.push({ symbol: next, at: symbols.want(next) });
  yield* symbols.load();
  for (const { symbol, at } of taken) {
    if (clocks.clockUs(at) === -Infinity) continue;
    const row = batch.addRow();
    directory.writeName(symbol, batch, row);
    batch.timeUs[row] = clocks.clockUs(at);
    batch.verdict[row] = Verdict.Accepted;
    results.asOfUs[row] = punctuator.shownUs(at);
    yield* punctuator.showLast(at, results.features, row * results.featureCount);
  }
  return next;
}

function holdsAt(name: Uint8Array, at: number, end: number, part: Uint8Array): boolean {
  if (at + part.length > end) return false;
  for (let index = 0; index < part.length; index++)
    if (foldCase(name[at + index]) !== part[index]) return false;
  return true;
}

function foldCase(byte: number): number {
  return byte >= 0x41 && byte <= 0x5a ? byte + 0x20 : byte;
}
