import type { SeriesPlan } from '../features/plan';
import type { Arena } from '../state/arena';
import { Part, TreeWord, WHOLE_SUMMARY, WindowWord } from './layout';
import { nextSibling, NodeWord, standsIn, type Nodes } from './nodes';
import type { SummaryTrees } from './summary-tree';
import type { TreePages } from './tree-pages';

/**
 * Under hundreds of filters, a summary is many times the size of a leaf's trades. Such summaries are only a cache:
 * no page holds them, a node gets one when something is about to read it, and they are the first to leave memory.
 *
 * A method that returns false has wanted a leaf or has replaced the arena's views, and can be called again.
 * For summaries that lie in their nodes, there is nothing to do.
 */
export class WideSummaries {
  readonly #arena: Arena;
  readonly #trees: SummaryTrees;
  readonly #nodes: Nodes;
  readonly #pages: TreePages;
  readonly #plan: SeriesPlan;
  readonly #hasFolds: boolean;
  /** The leaves that were last read only to summarise their branch. */
  #fetched: { readonly branch: number; readonly leaves: readonly number[] } | undefined;

  constructor(arena: Arena, trees: SummaryTrees, pages: TreePages, plan: SeriesPlan) {
    this.#arena = arena;
    this.#trees = trees;
    this.#nodes = trees.nodes;
    this.#pages = pages;
    this.#plan = plan;
    this.#hasFolds = [...plan.layout.tallies.values()].some(({ layout }) => layout.hasFolds);
  }

  /** Provides all the summaries from which a window that starts in this leaf is built. */
  provideAfter(tree: number, leaf: number): boolean {
    if (!this.#nodes.wide) return true;
    const { words } = this.#arena;
    const tail = words[2 * tree + TreeWord.Tail];
    if (leaf === tail) return true;
    if (this.#hasFolds && this.#nodes.summaryOf(tail) === 0) {
      words[2 * tail + NodeWord.Folded] = 0;
      if (!this.#allocate(tail)) return false;
    }
    for (let node = leaf; words[2 * node + NodeWord.Parent] !== 0; node = words[2 * node + NodeWord.Parent]) {
      if (!this.#provideFrom(tree, nextSibling(words, node))) return false;
    }
    return true;
  }

  /** Gives a node other than the tail a summary that is up to date. */
  provide(tree: number, node: number): boolean {
    if (!this.#nodes.wide || this.#isFresh(node)) return true;
    const { words } = this.#arena;
    const isLeaf = words[2 * node + NodeWord.Height] === 0;
    if (!(isLeaf ? this.#pages.want(tree, node) : this.#provideChildren(tree, node))) return false;
    const sameViews = this.#nodes.summaryOf(node) !== 0 || this.#allocate(node);
    this.#arena.words[2 * node + NodeWord.Flags] |= WHOLE_SUMMARY;
    this.#trees.settle(tree, node, Part.Folds);
    this.#trees.settle(tree, node, Part.Sums);
    if (!isLeaf) this.#releaseChildren(node);
    return sameViews;
  }

  /** Frees summaries while `tooFull` says so. A branch keeps its own unless its parent's serves in its place. */
  shed(tree: number, tooFull: () => boolean): void {
    if (!this.#nodes.wide) return;
    const { words } = this.#arena;
    const aboveCursors = new Set<number>();
    for (const { at } of this.#plan.windows) {
      for (let node = words[2 * (tree + at) + WindowWord.Leaf]; node !== 0 && !aboveCursors.has(node);) {
        aboveCursors.add(node);
        node = words[2 * node + NodeWord.Parent];
      }
    }
    const isCovered = (parent: number): boolean =>
      parent !== 0 &&
      words[2 * parent + NodeWord.Next] !== 0 &&
      !aboveCursors.has(parent) &&
      this.#isFresh(parent);
    for (
      let first = words[2 * tree + TreeWord.First];
      first !== 0;
      first = words[2 * first + NodeWord.Parent]
    ) {
      for (let node = first; node !== 0 && tooFull(); node = words[2 * node + NodeWord.Next]) {
        if (words[2 * node + NodeWord.Height] === 0 || isCovered(words[2 * node + NodeWord.Parent]))
          this.#nodes.freeSummary(node);
      }
    }
  }

  #isFresh(node: number): boolean {
    const isStale = (this.#arena.words[2 * node + NodeWord.Flags] & WHOLE_SUMMARY) !== 0;
    return !isStale && this.#nodes.summaryOf(node) !== 0;
  }

  #allocate(node: number): boolean {
    const { cells } = this.#arena;
    this.#nodes.allocateSummary(node);
    return cells === this.#arena.cells;
  }

  /** Provides the summaries of a node and of its later siblings. */
  #provideFrom(tree: number, first: number): boolean {
    const { words } = this.#arena;
    const tail = words[2 * tree + TreeWord.Tail];
    for (let node = first; node !== 0 && node !== tail; node = nextSibling(words, node)) {
      if (!this.provide(tree, node)) return false;
    }
    return true;
  }

  #provideChildren(tree: number, branch: number): boolean {
    const { words } = this.#arena;
    const first = words[2 * branch + NodeWord.FirstChild];
    if (words[2 * first + NodeWord.Height] > 0) return this.#provideFrom(tree, first);
    if (standsIn(words, first)) return this.#pages.want(tree, first);
    const leaves: number[] = [];
    for (let leaf = first; leaf !== 0; leaf = nextSibling(words, leaf)) {
      if (!this.#isFresh(leaf) && !this.#pages.want(tree, leaf)) leaves.push(leaf);
    }
    if (leaves.length === 0) return this.#provideFrom(tree, first);
    this.#fetched = { branch, leaves };
    return false;
  }

  /**
   * Releasing them lets a long window pass through memory a branch at a time. The last branch soon changes, and needs
   * them again.
   */
  #releaseChildren(branch: number): void {
    const { words, usedBytes, budgetBytes } = this.#arena;
    const fetched = this.#fetched?.branch === branch ? this.#fetched.leaves : [];
    this.#fetched = undefined;
    if (usedBytes <= budgetBytes || words[2 * branch + NodeWord.Next] === 0) return;
    for (const leaf of fetched) this.#pages.spill(leaf);
    for (let child = words[2 * branch + NodeWord.FirstChild]; child !== 0; child = nextSibling(words, child))
      this.#nodes.freeSummary(child);
  }
}
