import type { SeriesPlan } from '../features/plan';
import type { Summarizer } from '../features/summary-code';
import type { Arena } from '../state/arena';
import type { Pager } from '../state/pager';
import { arrivedBefore } from '../state/symbol-record';
import { Part, TreeWord, WHOLE_SUMMARY } from './layout';
import { DIRTY, link, nextSibling, NodeCell, Nodes, NodeWord } from './nodes';
import type { Parties } from './parties';

/**
 * Trades in the order (time, arrival), as B+ trees in which every node has a summary of what lies below it. One
 * object serves all symbols: `tree` is the address of a series' record.
 *
 * Ordering: any. Time: O(1) to append, and O(log n) to insert or to summarise a suffix. Space: 40 bytes a trade,
 * and 9 for each input.
 * Summaries are only ever added up, and each is a pure function of the tree's shape and contents, which snapshots
 * keep. So it makes no difference when one is computed. The tail is left out of them, so an append touches none.
 */
export class SummaryTrees {
  readonly nodes: Nodes;
  /** How many leaves of all trees together have changed since they were saved. */
  dirtyLeaves = 0;
  readonly #arena: Arena;
  readonly #pager: Pager;
  readonly #plan: SeriesPlan;

  constructor(arena: Arena, pager: Pager, parties: Parties, plan: SeriesPlan) {
    this.nodes = new Nodes(arena, parties, plan, pager.limits);
    this.#arena = arena;
    this.#pager = pager;
    this.#plan = plan;
  }

  keyOf(tree: number, node: number): string {
    const { words } = this.#arena;
    const [symbol, id] = [words[2 * tree + TreeWord.Symbol], words[2 * node + NodeWord.Id]];
    return `${this.#plan.prefix}${symbol.toString(36)}.${id.toString(36)}`;
  }

  plant(tree: number): void {
    const leaf = this.#create(tree, 0);
    this.nodes.makeRoom(leaf, 0);
    const { cells, words } = this.#arena;
    cells[leaf + NodeCell.KeyUs] = Infinity;
    words.fill(leaf, 2 * tree + TreeWord.Root, 2 * tree + TreeWord.Tail + 1);
  }

  /** Frees the whole tree. Its pages are deleted if it is `discarded`, and otherwise stay in the store. */
  fell(tree: number, discarded: boolean): void {
    const { words } = this.#arena;
    for (let first = words[2 * tree + TreeWord.Root]; first !== 0;) {
      const below = words[2 * first + NodeWord.Height] > 0 ? words[2 * first + NodeWord.FirstChild] : 0;
      for (let node = first, next; node !== 0; node = next) {
        next = words[2 * node + NodeWord.Next];
        if (discarded) this.#discard(tree, node);
        else this.nodes.free(node);
      }
      first = below;
    }
    words[2 * tree + TreeWord.Root] = 0;
  }

  /** The only leaf that can hold this trade. The search starts at the tail, near which most answers lie. */
  leafOf(tree: number, timeUs: number, ordinal: number): number {
    const { cells, words } = this.#arena;
    const first = words[2 * tree + TreeWord.First];
    const second = words[2 * first + NodeWord.Next];
    if (second === 0 || timeUs < cells[second + NodeCell.KeyUs]) return first;
    let node = words[2 * tree + TreeWord.Tail];
    for (let climbing = true; ;) {
      const keyUs = cells[node + NodeCell.KeyUs];
      const previous = words[2 * node + NodeWord.Previous];
      const startsAfter =
        keyUs > timeUs || (keyUs === timeUs && arrivedBefore(ordinal, words[2 * node + NodeWord.KeyOrdinal]));
      if (startsAfter && previous !== 0) {
        const parent = words[2 * previous + NodeWord.Parent];
        node = climbing && parent !== words[2 * node + NodeWord.Parent] ? parent : previous;
      } else if (words[2 * node + NodeWord.Height] > 0) {
        climbing = false;
        node = words[2 * node + NodeWord.LastChild];
      } else return node;
    }
  }

  /** Call after changing a leaf's trades in any way but an append to the tail. */
  changed(tree: number, leaf: number): void {
    const { words } = this.#arena;
    if (leaf === words[2 * tree + TreeWord.Tail]) {
      words[2 * leaf + NodeWord.Folded] = 0;
      return;
    }
    words[2 * tree + TreeWord.Version]++;
    if ((words[2 * leaf + NodeWord.Flags] & DIRTY) === 0) this.#countDirty(tree, 1);
    this.#outdate(leaf);
  }

  /** Call once a node has been written. */
  saved(tree: number, node: number): void {
    const { words } = this.#arena;
    if (words[2 * node + NodeWord.Height] === 0 && (words[2 * node + NodeWord.Flags] & DIRTY) !== 0)
      this.#countDirty(tree, -1);
    words[2 * node + NodeWord.Flags] &= ~DIRTY;
  }

  /** Moves the leaf's trades from the address `cut` on into a new leaf after it, which gets this key. */
  split(tree: number, leaf: number, cut: number, keyUs: number, keyOrdinal: number): number {
    const right = this.#create(tree, 0);
    this.nodes.makeRoom(right, Infinity);
    const { cells, words } = this.#arena;
    const end = words[2 * leaf + NodeWord.End];
    const start = words[2 * right + NodeWord.Start];
    this.#arena.prefetch(start, words[2 * right + NodeWord.Fill]);
    cells.copyWithin(start, cut, end + 1);
    words[2 * right + NodeWord.End] += end - cut;
    words[2 * leaf + NodeWord.End] = cut;
    cells[cut] = NaN;
    cells[right + NodeCell.KeyUs] = keyUs;
    words[2 * right + NodeWord.KeyOrdinal] = keyOrdinal;
    if (leaf === words[2 * tree + TreeWord.Tail]) words[2 * tree + TreeWord.Tail] = right;
    this.#adopt(tree, leaf, right);
    this.changed(tree, leaf);
    this.changed(tree, right);
    return right;
  }

  /** Forgets the first leaf, which is not the tail. */
  dropFirst(tree: number): void {
    const { words } = this.#arena;
    let node = words[2 * tree + TreeWord.First];
    words[2 * tree + TreeWord.First] = words[2 * node + NodeWord.Next];
    words[2 * tree + TreeWord.Trades] -= this.nodes.tradesIn(node);
    for (let emptied = true; emptied;) {
      const parent = words[2 * node + NodeWord.Parent];
      link(words, 0, (words[2 * parent + NodeWord.FirstChild] = words[2 * node + NodeWord.Next]));
      this.#discard(tree, node);
      this.#outdate((node = parent));
      emptied = --words[2 * parent + NodeWord.Children] === 0;
    }
    for (let root = words[2 * tree + TreeWord.Root]; isOnlyParent(words, root);) {
      const child = words[2 * root + NodeWord.FirstChild];
      this.#discard(tree, root);
      words[2 * child + NodeWord.Parent] = 0;
      this.deletePage(tree, (root = words[2 * tree + TreeWord.Root] = child));
    }
  }

  /** Extends one part of the tally at `at` by every leaf after this one, up to but without the tail. */
  summariseAfter(
    tree: number,
    leaf: number,
    part: number,
    summarizer: Summarizer,
    at: number,
    nodeOffset: number,
  ): void {
    const { cells, words } = this.#arena;
    const tail = words[2 * tree + TreeWord.Tail];
    for (let node = leaf; words[2 * node + NodeWord.Parent] !== 0; node = words[2 * node + NodeWord.Parent]) {
      for (
        let after = nextSibling(words, node);
        after !== 0 && after !== tail;
        after = nextSibling(words, after)
      ) {
        if ((words[2 * after + NodeWord.Flags] & part) !== 0) this.settle(tree, after, part);
        summarizer.merge(cells, at, this.nodes.summaryOf(after) + nodeOffset);
      }
    }
  }

  /** Brings one part of a node's summary up to date. A stale leaf is in memory, unless summaries are wide. */
  settle(tree: number, node: number, part: number): void {
    const { cells, words } = this.#arena;
    if ((words[2 * node + NodeWord.Flags] & part) === 0) return;
    words[2 * node + NodeWord.Flags] &= ~part;
    const summarizer = part === Part.Folds ? this.#plan.summarizers.folds : this.#plan.summarizers.sums;
    const at = this.nodes.summaryOf(node);
    summarizer.clear(cells, at);
    if (words[2 * node + NodeWord.Height] === 0) {
      summarizer.add(cells, words, at, words[2 * node + NodeWord.Start], words[2 * node + NodeWord.End]);
      return;
    }
    const tail = words[2 * tree + TreeWord.Tail];
    let child = words[2 * node + NodeWord.FirstChild];
    for (; child !== 0 && child !== tail; child = nextSibling(words, child)) {
      this.settle(tree, child, part);
      summarizer.merge(cells, at, this.nodes.summaryOf(child));
    }
  }

  /** The address of a summary that has the folds of the tail. */
  foldTail(tree: number): number {
    const { cells, words } = this.#arena;
    const { folds } = this.#plan.summarizers;
    const tail = words[2 * tree + TreeWord.Tail];
    const start = words[2 * tail + NodeWord.Start];
    const end = words[2 * tail + NodeWord.End];
    const folded = words[2 * tail + NodeWord.Folded];
    const at = this.nodes.summaryOf(tail);
    if (folded === 0) folds.clear(cells, at);
    folds.add(cells, words, at, start + folded, end);
    words[2 * tail + NodeWord.Folded] = end - start;
    return at;
  }

  /** Computes afresh the summary of a leaf that is in memory. It keeps its page, which holds no summary. */
  resummarise(tree: number, leaf: number): void {
    const { words } = this.#arena;
    this.#outdate(words[2 * leaf + NodeWord.Parent]);
    if (this.nodes.wide || leaf === words[2 * tree + TreeWord.Tail]) return;
    words[2 * leaf + NodeWord.Flags] |= WHOLE_SUMMARY;
    for (const part of [Part.Folds, Part.Sums]) this.settle(tree, leaf, part);
  }

  deletePage(tree: number, node: number): void {
    const { words } = this.#arena;
    if (words[2 * node + NodeWord.Epoch] < 0) return;
    this.#pager.deleteWithSnapshot(words[2 * tree + TreeWord.Symbol], this.keyOf(tree, node));
    words[2 * node + NodeWord.Epoch] = -1;
  }

  #create(tree: number, height: number): number {
    return this.nodes.create(this.#arena.words[2 * tree + TreeWord.NextId]++, height);
  }

  #discard(tree: number, node: number): void {
    this.saved(tree, node);
    this.deletePage(tree, node);
    this.nodes.free(node);
  }

  #countDirty(tree: number, change: number): void {
    this.#arena.words[2 * tree + TreeWord.DirtyLeaves] += change;
    this.dirtyLeaves += change;
  }

  #outdate(changed: number): void {
    const { words } = this.#arena;
    const all = DIRTY | WHOLE_SUMMARY;
    for (let node = changed; node !== 0; node = words[2 * node + NodeWord.Parent]) {
      if (words[2 * node + NodeWord.Flags] === all && node !== changed) return;
      words[2 * node + NodeWord.Flags] = all;
    }
  }

  /** Puts `right` beside `left` in their parent, splitting branches as far up as needed. */
  #adopt(tree: number, left: number, right: number): void {
    const parent = this.#arena.words[2 * left + NodeWord.Parent] || this.#raiseRoot(tree);
    const { words } = this.#arena;
    const isLast = left === words[2 * parent + NodeWord.LastChild];
    link(words, right, words[2 * left + NodeWord.Next]);
    link(words, left, right);
    words[2 * right + NodeWord.Parent] = parent;
    if (isLast) words[2 * parent + NodeWord.LastChild] = right;
    const children = ++words[2 * parent + NodeWord.Children];
    // A tree that grows at its end leaves full branches behind.
    if (children > this.#pager.limits.branchChildren)
      this.#splitBranch(tree, parent, isLast ? 1 : children >> 1);
  }

  #splitBranch(tree: number, left: number, moved: number): void {
    const right = this.#create(tree, this.#arena.words[2 * left + NodeWord.Height]);
    const { cells, words } = this.#arena;
    let child = (words[2 * right + NodeWord.LastChild] = words[2 * left + NodeWord.LastChild]);
    for (let count = 0; count < moved; count++, child = words[2 * child + NodeWord.Previous]) {
      words[2 * child + NodeWord.Parent] = right;
    }
    const first = words[2 * child + NodeWord.Next];
    words[2 * left + NodeWord.LastChild] = child;
    words[2 * left + NodeWord.Children] -= moved;
    words[2 * right + NodeWord.FirstChild] = first;
    words[2 * right + NodeWord.Children] = moved;
    cells[right + NodeCell.KeyUs] = cells[first + NodeCell.KeyUs];
    words[2 * right + NodeWord.KeyOrdinal] = words[2 * first + NodeWord.KeyOrdinal];
    this.#adopt(tree, left, right);
    this.#outdate(left);
    this.#outdate(right);
  }

  #raiseRoot(tree: number): number {
    const child = this.#arena.words[2 * tree + TreeWord.Root];
    const root = this.#create(tree, this.#arena.words[2 * child + NodeWord.Height] + 1);
    const { words } = this.#arena;
    words[2 * root + NodeWord.FirstChild] = words[2 * root + NodeWord.LastChild] = child;
    words[2 * root + NodeWord.Children] = 1;
    return (words[2 * child + NodeWord.Parent] = words[2 * tree + TreeWord.Root] = root);
  }
}

function isOnlyParent(words: Int32Array, node: number): boolean {
  return words[2 * node + NodeWord.Height] > 0 && words[2 * node + NodeWord.Children] === 1;
}
