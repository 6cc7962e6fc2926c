import { Trade, TRADE_CELLS } from './trade';

export const NO_CELLS = new Float64Array(0);

/** What leaves and branches share. Each is one page, except a tree's root, which lies in its symbol's page. */
abstract class TreeNode {
  parent: Branch | undefined = undefined;
  /** Changed since it was saved. Its ancestors are then dirty too. */
  dirty = false;
  /** Its summary in the parent is out of date. Its ancestors are then stale too. */
  stale = false;
  /** The checkpoint that last carried it as a page of its own, 0 for an earlier run's, or -1 if it has no page. */
  epoch = -1;

  constructor(readonly id: number) {}
}

/** A run of trades in order. Its cells lie in a `LeafPool`, or only in the store while it is spilled. */
export class Leaf extends TreeNode {
  cells: Float64Array = NO_CELLS;
  /** Its first cell, and the one after its last trade. */
  start = 0;
  end = 0;
  /** The cell after its room. */
  limit = 0;
  next: Leaf | undefined = undefined;
  /** By trade, once any of them has a party. */
  parties: string[] | undefined = undefined;

  get spilled(): boolean {
    return this.cells === NO_CELLS;
  }

  get trades(): number {
    return (this.end - this.start) / TRADE_CELLS;
  }

  /** The offset from `start` of the first trade at or after a time. */
  offsetOf(timeUs: number): number {
    let at = this.start;
    while (at < this.end && this.cells[at + Trade.Time] < timeUs) at += TRADE_CELLS;
    return at - this.start;
  }
}

export class Branch extends TreeNode {
  children: (Leaf | Branch)[] = [];
  /** The time and ordinal of each child's first trade when it was split off. The first child's are not used. */
  timesUs: number[] = [];
  ordinals: number[] = [];

  /** `summaries` has a row for each child. That of the tree's last leaf is empty. */
  constructor(
    id: number,
    public summaries: Float64Array,
  ) {
    super(id);
  }
}

export function firstLeaf(node: Leaf | Branch): Leaf {
  return node instanceof Leaf ? node : firstLeaf(node.children[0]);
}

export function eachNode(node: Leaf | Branch, visit: (node: Leaf | Branch) => void): void {
  visit(node);
  if (node instanceof Branch) for (const child of node.children) eachNode(child, visit);
}
