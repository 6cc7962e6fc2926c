import { Kind, type TickBatch } from '@ticksieve/engine';
import { Cell, type Cells } from './cells';
import type { Fault } from './fault';
import { EACH } from './lists';

/** Where the prices of a list's other records would be, which the mapping would lose. */
export interface Neighbours {
  readonly slots: readonly number[];
  readonly fault: Fault;
}

const POSITION = /^\d+$/;
const PROBED_POSITIONS = ['0', '1', '2', '3'];

/**
 * Finds each position on the way to a price. One that ends the path is a place in a pair such as `[price, qty]`.
 * A list in which the mapping reads other positions too is one record, written as an array.
 */
export function neighboursOf(
  pricePaths: readonly string[],
  allPaths: readonly string[],
  slotOf: (path: string) => number,
): Neighbours[] {
  const all = allPaths.map((path) => path.split('.'));
  return pricePaths.flatMap((path) => {
    const names = path.split('.');
    return names.slice(0, -1).flatMap((name, depth) => {
      const inList = (other: string[]): boolean =>
        names.slice(0, depth).every((each, i) => other[i] === each);
      const readsAnother = (other: string[]): boolean =>
        POSITION.test(other[depth] ?? '') && other[depth] !== name;
      if (!POSITION.test(name) || all.some((other) => inList(other) && readsAnother(other))) return [];
      // A mapping walks one list, so the first element stands for a list inside the other records.
      const way = names.map((each, i) => (each === EACH && i > depth ? '0' : each));
      const slots = PROBED_POSITIONS.filter((other) => other !== name).map((other) =>
        slotOf(way.with(depth, other).join('.')),
      );
      return [{ slots, fault: faultFor(names, depth) }];
    });
  });
}

function faultFor(names: readonly string[], depth: number): Fault {
  const starred = names.with(depth, EACH).join('.');
  return {
    detail: `price is taken from ${names.join('.')}, which is one of several records in a list`,
    advice: names.includes(EACH)
      ? `Reading them all would take ${starred}, but a mapping walks only one list.`
      : `Write ${starred} to read them all, and the other fields alike.`,
    stops: true,
  };
}

export function lostNeighbour(
  lists: readonly Neighbours[],
  { type }: Cells,
  batch: TickBatch,
  row: number,
): Fault | undefined {
  if (batch.kind[row] !== Kind.Trade || Number.isNaN(batch.price[row])) return undefined;
  return lists.find(({ slots }) => slots.some((slot) => type[slot] !== Cell.Absent))?.fault;
}
