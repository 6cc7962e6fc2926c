import { Kind, type TickBatch } from '@ticksieve/engine';
import { Cell, MOST_ELEMENTS, type Cells } from './cells';
import type { Fault } from './fault';
import { EACH, isPosition } from './lists';

/** Where the prices of a list's other records would be, which the mapping would lose. */
export interface Neighbours {
  readonly slots: readonly number[];
  /** Set where the one slot walks the list: the way to its elements, and the position that the mapping reads. */
  readonly walk?: { readonly path: string; readonly position: number };
  readonly fault: Fault;
}

/** No path can walk a list inside the one that the mapping walks, so its first positions are named one by one. */
const INNER_POSITIONS = Array.from({ length: 16 }, (_, position) => String(position));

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
    return names.slice(0, -1).flatMap((name, depth): Neighbours[] => {
      const inList = (other: string[]): boolean =>
        names.slice(0, depth).every((each, i) => other[i] === each);
      const readsAnother = (other: string[]): boolean =>
        isPosition(other[depth] ?? '') && other[depth] !== name;
      if (!isPosition(name) || all.some((other) => inList(other) && readsAnother(other))) return [];
      // A mapping walks one list, so the first element stands for a list inside the other records.
      const way = names.map((each, i) => (each === EACH && i > depth ? '0' : each));
      const at = (position: string): number => slotOf(way.with(depth, position).join('.'));
      const fault = faultFor(names, depth);
      if (way.includes(EACH))
        return [{ slots: INNER_POSITIONS.filter((other) => other !== name).map(at), fault }];
      const walk = { path: [...names.slice(0, depth), EACH].join('.'), position: Number(name) };
      return [{ slots: [at(EACH)], walk, fault }];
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
  cells: Cells,
  batch: TickBatch,
  row: number,
): Fault | undefined {
  if (batch.kind[row] !== Kind.Trade || Number.isNaN(batch.price[row])) return undefined;
  return lists.find((neighbours) => hasPrice(neighbours, cells))?.fault;
}

function hasPrice({ slots, walk }: Neighbours, cells: Cells): boolean {
  if (walk === undefined) return slots.some((slot) => cells.type[slot] !== Cell.Absent);
  const list = cells.lists.findIndex(({ path }) => path === walk.path);
  const elements = Math.min(cells.elements(list), MOST_ELEMENTS);
  let found = false;
  for (let index = 0; index < elements && !found; index++) {
    if (index === walk.position) continue;
    cells.select(index, list);
    found = cells.type[slots[0]] !== Cell.Absent;
  }
  cells.select(-1, list);
  return found;
}
