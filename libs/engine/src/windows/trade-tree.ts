import { arrivedBefore } from '../dedup/entry';
import type { Forest, LogLayout } from './layout';
import { LEAF_OVERHEAD_BYTES } from './leaf-pool';
import { Branch, Leaf } from './nodes';
import { ordinalAt, Trade, TRADE_CELLS } from './trade';

/**
 * One symbol's trades in the order (time, arrival), as a B+ tree whose branches hold a summary of each child.
 *
 * Ordering: any. Time: O(1) to append, O(log n) to insert or to summarise a suffix. Space: 32 bytes a trade.
 * Summaries are only ever added up, and each is a pure function of the tree's shape and contents, which
 * checkpoints keep. So it makes no difference when one is computed.
 */
export class TradeTree {
  root: Leaf | Branch;
  first: Leaf;
  /** The last leaf. It is left out of the branches' summaries, so an append touches none of them. */
  tail: Leaf;
  nextId = 1;
  /** Changes whenever a leaf other than the tail does. */
  version = 0;
  spilledLeaves = 0;

  constructor(
    readonly forest: Forest,
    readonly layout: LogLayout,
    readonly symbol: number,
  ) {
    this.root = this.first = this.tail = new Leaf(0);
    forest.overheadBytes += LEAF_OVERHEAD_BYTES;
    forest.pool.fit(this.tail, 1);
  }

  keyOf(node: Leaf | Branch): string {
    return `${this.layout.prefix}${this.symbol.toString(36)}.${node.id.toString(36)}`;
  }

  /** The last leaf that was split off before this time. With time + 1, it is where a new trade belongs. */
  leafBefore(timeUs: number): Leaf {
    let node = this.root;
    while (node instanceof Branch) {
      let child = node.children.length - 1;
      while (child > 0 && node.timesUs[child] >= timeUs) child--;
      node = node.children[child];
    }
    return node;
  }

  /** The only leaf that can hold this trade. */
  leafOf(timeUs: number, ordinal: number): Leaf {
    let node = this.root;
    while (node instanceof Branch) {
      const { timesUs, ordinals } = node;
      let child = node.children.length - 1;
      while (
        child > 0 &&
        (timesUs[child] > timeUs || (timesUs[child] === timeUs && arrivedBefore(ordinal, ordinals[child])))
      ) {
        child--;
      }
      node = node.children[child];
    }
    return node;
  }

  /** Call after changing a leaf's trades. */
  changed(leaf: Leaf): void {
    this.#markDirty(leaf);
    if (leaf === this.tail) return;
    this.version = (this.version + 1) & 0x3fffffff;
    for (let node: Leaf | Branch | undefined = leaf; node !== undefined && !node.stale; node = node.parent)
      node.stale = true;
  }

  /** Moves the leaf's trades from `offset` on into a new leaf after it. `head` is what will come first in that one. */
  split(leaf: Leaf, offset: number, head: Float64Array, headAt: number): Leaf {
    const right = new Leaf(this.nextId++);
    this.forest.overheadBytes += LEAF_OVERHEAD_BYTES;
    this.forest.pool.fit(right, this.forest.pager.limits.leafTrades);
    this.#adopt(leaf, right, head[headAt + Trade.Time], ordinalAt(head, headAt));
    for (let cell = leaf.start + offset; cell < leaf.end; cell++) right.cells[right.end++] = leaf.cells[cell];
    leaf.end = leaf.start + offset;
    right.parties = leaf.parties?.splice(offset / TRADE_CELLS);
    right.next = leaf.next;
    leaf.next = right;
    if (leaf === this.tail) this.tail = right;
    this.changed(leaf);
    this.changed(right);
    return right;
  }

  /** When the second leaf starts. Nothing in the first is later. */
  secondLeafUs(): number {
    let branch = this.first.parent as Branch;
    while (branch.children.length === 1) branch = branch.parent as Branch;
    return branch.timesUs[1];
  }

  /** Forgets the first leaf, which is not the tail. No summary changes: a suffix never starts before its own leaf. */
  dropFirst(): void {
    let node: Leaf | Branch = this.first;
    this.first = node.next as Leaf;
    for (let parent = node.parent as Branch; ; node = parent, parent = parent.parent as Branch) {
      this.discard(node);
      parent.children.shift();
      parent.timesUs.shift();
      parent.ordinals.shift();
      parent.summaries.copyWithin(0, this.layout.width);
      this.#markDirty(parent);
      if (parent.children.length > 0) break;
    }
    while (this.root instanceof Branch && this.root.children.length === 1) {
      const child: Leaf | Branch = this.root.children[0];
      this.discard(this.root);
      this.root = child;
      child.parent = undefined;
      this.#deletePage(child);
      this.#markDirty(child);
    }
  }

  /** Frees a node's memory and deletes its page. */
  discard(node: Leaf | Branch): void {
    this.#deletePage(node);
    this.unload(node);
  }

  unload(node: Leaf | Branch): void {
    if (!(node instanceof Leaf)) return;
    if (node.spilled) this.spilledLeaves--;
    this.forest.pool.release(node);
    this.forest.overheadBytes -= LEAF_OVERHEAD_BYTES;
  }

  /** Summarises every leaf after this one, up to but without the tail. */
  summariseAfter(leaf: Leaf, sums: Float64Array, at: number): void {
    const { summarizer, width } = this.layout;
    this.settle();
    summarizer.clear(sums, at);
    for (let node: Leaf | Branch = leaf; node.parent !== undefined; node = node.parent) {
      const { children, summaries } = node.parent;
      for (let child = children.indexOf(node) + 1; child < children.length; child++) {
        summarizer.merge(sums, at, summaries, child * width);
      }
    }
  }

  /** Brings every stale summary up to date. */
  settle(node: Leaf | Branch = this.root): void {
    if (!node.stale) return;
    node.stale = false;
    if (node instanceof Leaf) return;
    const { summarizer, width } = this.layout;
    for (let index = 0; index < node.children.length; index++) {
      const child = node.children[index];
      if (!child.stale) continue;
      this.settle(child);
      summarizer.clear(node.summaries, index * width);
      if (child instanceof Branch) {
        for (let row = 0; row < child.children.length; row++) {
          summarizer.merge(node.summaries, index * width, child.summaries, row * width);
        }
      } else if (child !== this.tail) {
        summarizer.add(node.summaries, index * width, child.cells, child.start, child.end);
      }
    }
  }

  newBranch(id: number): Branch {
    return new Branch(
      id,
      new Float64Array((this.forest.pager.limits.branchChildren + 1) * this.layout.width),
    );
  }

  /** Puts `right` beside `left` in their parent, splitting branches as far up as needed. */
  #adopt(left: Leaf | Branch, right: Leaf | Branch, timeUs: number, ordinal: number): void {
    const parent = left.parent ?? this.#raiseRoot();
    const { width, summarizer } = this.layout;
    const index = parent.children.indexOf(left) + 1;
    parent.children.splice(index, 0, right);
    parent.timesUs.splice(index, 0, timeUs);
    parent.ordinals.splice(index, 0, ordinal);
    parent.summaries.copyWithin((index + 1) * width, index * width);
    summarizer.clear(parent.summaries, index * width);
    right.parent = parent;
    if (parent.children.length > this.forest.pager.limits.branchChildren) this.#splitBranch(parent, index);
  }

  #splitBranch(left: Branch, newestChild: number): void {
    // A tree that grows at its end leaves full branches behind.
    const appending = newestChild === left.children.length - 1;
    const keep = appending ? newestChild : left.children.length >> 1;
    const right = this.newBranch(this.nextId++);
    right.children = left.children.splice(keep);
    right.timesUs = left.timesUs.splice(keep);
    right.ordinals = left.ordinals.splice(keep);
    right.summaries.set(left.summaries.subarray(keep * this.layout.width));
    for (const child of right.children) child.parent = right;
    this.#adopt(left, right, right.timesUs[0], right.ordinals[0]);
    for (const branch of [left, right]) {
      for (let node: Branch | undefined = branch; node !== undefined; node = node.parent)
        node.stale = node.dirty = true;
    }
  }

  #raiseRoot(): Branch {
    const child = this.root;
    const root = this.newBranch(this.nextId++);
    root.children = [child];
    root.timesUs = [-Infinity];
    root.ordinals = [0];
    this.root = child.parent = root;
    child.dirty = child.stale = root.dirty = root.stale = true;
    return root;
  }

  #markDirty(changed: Leaf | Branch): void {
    for (
      let node: Leaf | Branch | undefined = changed;
      node !== undefined && !node.dirty;
      node = node.parent
    ) {
      node.dirty = true;
      this.forest.dirtyBytes +=
        node instanceof Leaf ? 8 * (node.limit - node.start) : node.summaries.byteLength;
    }
  }

  #deletePage(node: Leaf | Branch): void {
    if (node.epoch >= 0) this.forest.pager.delete(this.keyOf(node));
    node.epoch = -1;
  }
}
