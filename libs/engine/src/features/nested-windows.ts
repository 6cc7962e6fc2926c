import { WindowCell } from '../windows/layout';
import { isPick, isSum } from './lanes';
import type { WindowPlan } from './plan';

/** A window that holds the newer part of a longer one's trades. Addresses are counted from the series' record. */
export interface NestedWindow {
  readonly at: number;
  /** For each tally of the longer window, the address of a tally here that has all its folds, or 0. */
  readonly tallies: Int32Array;
}

/**
 * Finds, for each window, the next shorter one of its kind. Where the two start close together, a high or a low is
 * rebuilt from the shorter window and the few trades between them, which is much quicker than from the tree.
 */
export function nestedWindowsOf(windows: readonly WindowPlan[]): (NestedWindow | undefined)[] {
  const byLength = windows.toSorted((a, b) => a.last - b.last || a.spanUs - b.spanUs);
  const nextShorter = new Map(byLength.map((window, index) => [window, byLength[index - 1]]));
  return windows.map((window) => {
    const shorter: WindowPlan | undefined = nextShorter.get(window);
    if (shorter === undefined) return undefined;
    const tallies = Int32Array.from(window.tallies, ({ layout, lanes }) => {
      const tally = shorter.summary.tallies.get(layout.subset);
      const serves =
        tally && lanes.every((lane) => isSum(lane) || (isPick(lane) && tally.lanes.includes(lane)));
      return serves ? shorter.at + WindowCell.Summary + tally.offset : 0;
    });
    return { at: shorter.at, tallies };
  });
}
