import type { SeriesPlan } from '../features/plan';
import type { Arena } from '../state/arena';
import { PageType } from '../state/format';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import type { Pager } from '../state/pager';
import { Part, TreeWord } from './layout';
import { DIRTY, isSpilled, link, nextSibling, NodeCell, NodeWord, standsIn } from './nodes';
import type { Parties } from './parties';
import type { SummaryTrees } from './summary-tree';
import { PARTY_SHIFT, TradeWord } from './trade';
import { readTrades, writeTrades } from './trade-bytes';

const MOST_HEIGHT = 32;
const LeafHas = { Parties: 1, Inputs: 2 } as const;

/**
 * How trees are stored. The root and the tail lie in the symbol's page, and every other node is a page.
 *
 *   tree   | next id | trades | height | root's id | root's key time | root, if a branch | has tail | tail |
 *   branch | children | summary cells | for each child: id, key time, key ordinal, trades, summary |
 *   leaf   | trades | their first four cells, with no party | what follows | a party for each trade | inputs |
 *
 * Wide summaries are left out, as if they had no cells.
 */
export class TreePages {
  readonly #arena: Arena;
  readonly #pager: Pager;
  readonly #parties: Parties;
  readonly #trees: SummaryTrees;
  readonly #summaryCells: number;
  readonly #tradeCells: number;
  readonly #inputsLostAt: number;

  constructor(arena: Arena, pager: Pager, parties: Parties, trees: SummaryTrees, plan: SeriesPlan) {
    this.#arena = arena;
    this.#pager = pager;
    this.#parties = parties;
    this.#trees = trees;
    this.#summaryCells = trees.nodes.wide ? 0 : plan.layout.cells;
    this.#tradeCells = plan.inputs.tradeCells;
    this.#inputsLostAt = plan.inputsLostAt;
  }

  write(tree: number, out: PageWriter): void {
    const { cells, words } = this.#arena;
    const root = words[2 * tree + TreeWord.Root];
    const tail = words[2 * tree + TreeWord.Tail];
    out.int(words[2 * tree + TreeWord.NextId]);
    out.int(words[2 * tree + TreeWord.Trades]);
    out.int(words[2 * root + NodeWord.Height]);
    out.int(words[2 * root + NodeWord.Id]);
    out.double(cells[root + NodeCell.KeyUs]);
    if (root !== tail) this.#writeBranch(tree, root, out);
    out.byte(1);
    this.#writeLeaf(tree, tail, out);
    this.#trees.deletePage(tree, tail);
    if (root !== tail) out.afterPage(() => this.#saveBelow(tree, root, out));
  }

  /** Reads the root and requests the branches. Once they have arrived, call `link`. */
  read(tree: number, page: PageReader): void {
    const [nextId, trades, height] = [page.int(), page.count(2 ** 31 - 1), page.count(MOST_HEIGHT)];
    const root = this.#trees.nodes.create(page.int(), height);
    const { cells, words } = this.#arena;
    words[2 * tree + TreeWord.NextId] = nextId;
    words[2 * tree + TreeWord.Trades] = trades;
    words[2 * tree + TreeWord.Root] = root;
    cells[root + NodeCell.KeyUs] = page.double();
    if (height > 0) this.#readBranch(tree, root, page, new Set());
    if (page.byte() === 0) return page.expect(height > 0, 'a tree has no leaf');
    const tail = height === 0 ? root : this.#trees.nodes.create(0, 0);
    this.#readLeaf(tree, tail, page, height === 0);
    this.#arena.words[2 * tree + TreeWord.Tail] = tail;
  }

  /** Joins each level's nodes, and gives the tail the trades that `read` kept for it. Other leaves are spilled. */
  link(tree: number): void {
    const { words } = this.#arena;
    let first = words[2 * tree + TreeWord.Root];
    let last = first;
    for (; words[2 * first + NodeWord.Height] > 0; first = words[2 * first + NodeWord.FirstChild]) {
      for (let branch = first, next; branch !== last; branch = next) {
        next = words[2 * branch + NodeWord.Next];
        link(words, words[2 * branch + NodeWord.LastChild], words[2 * next + NodeWord.FirstChild]);
      }
      last = words[2 * last + NodeWord.LastChild];
    }
    const kept = words[2 * tree + TreeWord.Tail];
    words[2 * tree + TreeWord.First] = first;
    words[2 * tree + TreeWord.Tail] = last;
    if (kept === 0 || kept === last) return void this.want(tree, last);
    words.copyWithin(2 * last + NodeWord.Start, 2 * kept + NodeWord.Start, 2 * kept + NodeWord.Capacity + 1);
    words[2 * last + NodeWord.Epoch] = -1;
    words[2 * kept + NodeWord.Start] = 0;
    this.#trees.nodes.free(kept);
  }

  /** True if the leaf is in memory. Otherwise it requests the leaf, or the siblings that the leaf stands in for. */
  want(tree: number, leaf: number): boolean {
    if (!isSpilled(this.#arena.words, leaf)) return true;
    if (standsIn(this.#arena.words, leaf)) return this.#wantSiblings(tree, leaf);
    this.#pager.want(this.#trees.keyOf(tree, leaf), PageType.Leaf, (page) =>
      this.#readLeaf(tree, leaf, page, false),
    );
    return false;
  }

  /** Does what `want` does, for up to `count` leaves from this one on. */
  wantFrom(tree: number, leaf: number, count: number): boolean {
    let present = true;
    for (; leaf !== 0 && count-- > 0; leaf = this.#arena.words[2 * leaf + NodeWord.Next]) {
      if (!this.want(tree, leaf)) present = false;
    }
    return present;
  }

  /** True if every leaf has its node in memory. Otherwise it requests the branches whose leaves lack theirs. */
  wantAllNodes(tree: number): boolean {
    const { words } = this.#arena;
    let present = true;
    let leaf = words[2 * tree + TreeWord.Root] === 0 ? 0 : words[2 * tree + TreeWord.First];
    for (; leaf !== 0; leaf = words[2 * leaf + NodeWord.Next])
      if (standsIn(words, leaf)) present = this.#wantSiblings(tree, leaf);
    return present;
  }

  /** Lets a leaf's trades leave memory, if the store has them. */
  spill(leaf: number): void {
    if (this.#isStored(leaf)) this.#trees.nodes.spill(leaf);
  }

  /**
   * Lets the nodes of spilled leaves leave memory too, a branch at a time, while `tooFull` says so. Such a branch
   * keeps its summary and its first leaf, so the tree looks as if that leaf had all of its trades.
   */
  collapse(tree: number, tooFull: () => boolean): void {
    const { words } = this.#arena;
    const first = words[2 * words[2 * tree + TreeWord.First] + NodeWord.Parent];
    for (let branch = first; branch !== 0 && tooFull(); branch = words[2 * branch + NodeWord.Next]) {
      const leaf = words[2 * branch + NodeWord.FirstChild];
      if (branch === first || standsIn(words, leaf) || !this.#isStored(branch)) continue;
      const leaves: number[] = [];
      for (let each = leaf; each !== 0; each = nextSibling(words, each)) leaves.push(each);
      if (!leaves.every((each) => isSpilled(words, each))) continue;
      link(words, leaf, words[2 * words[2 * branch + NodeWord.LastChild] + NodeWord.Next]);
      words[2 * branch + NodeWord.LastChild] = leaf;
      words[2 * leaf + NodeWord.StandsIn] = 1;
      for (const sibling of leaves.slice(1)) this.#trees.nodes.free(sibling);
    }
  }

  #isStored(node: number): boolean {
    const { words } = this.#arena;
    const epoch = words[2 * node + NodeWord.Epoch];
    return epoch >= 0 && epoch <= this.#pager.storedEpoch && (words[2 * node + NodeWord.Flags] & DIRTY) === 0;
  }

  /** The leaf keeps its address, since whoever waits for it may hold that. */
  #wantSiblings(tree: number, leaf: number): false {
    const branch = this.#arena.words[2 * leaf + NodeWord.Parent];
    this.#pager.want(this.#trees.keyOf(tree, branch), PageType.Branch, (page) => {
      this.#readBranch(tree, branch, page, new Set());
      const { words } = this.#arena;
      const twin = words[2 * branch + NodeWord.FirstChild];
      link(words, words[2 * branch + NodeWord.LastChild], words[2 * leaf + NodeWord.Next]);
      link(words, leaf, words[2 * twin + NodeWord.Next]);
      if (words[2 * branch + NodeWord.LastChild] === twin) words[2 * branch + NodeWord.LastChild] = leaf;
      words[2 * branch + NodeWord.FirstChild] = leaf;
      words[2 * leaf + NodeWord.StandsIn] = 0;
      this.#trees.nodes.free(twin);
    });
    return false;
  }

  #saveBelow(tree: number, branch: number, out: PageWriter): void {
    const { words } = this.#arena;
    this.#trees.saved(tree, branch);
    for (let node = words[2 * branch + NodeWord.FirstChild]; node !== 0; node = nextSibling(words, node)) {
      if ((words[2 * node + NodeWord.Flags] & DIRTY) === 0) continue;
      const isLeaf = words[2 * node + NodeWord.Height] === 0;
      out.begin(isLeaf ? PageType.Leaf : PageType.Branch);
      if (isLeaf) this.#writeLeaf(tree, node, out);
      else this.#writeBranch(tree, node, out);
      out.end(this.#trees.keyOf(tree, node));
      words[2 * node + NodeWord.Epoch] = this.#pager.epoch;
      if (isLeaf) this.#trees.saved(tree, node);
      else this.#saveBelow(tree, node, out);
    }
  }

  #writeBranch(tree: number, branch: number, out: PageWriter): void {
    const { cells, words } = this.#arena;
    out.int(words[2 * branch + NodeWord.Children]);
    out.int(this.#summaryCells);
    for (let node = words[2 * branch + NodeWord.FirstChild]; node !== 0; node = nextSibling(words, node)) {
      if (!this.#trees.nodes.wide) {
        this.#trees.settle(tree, node, Part.Folds);
        this.#trees.settle(tree, node, Part.Sums);
      }
      out.int(words[2 * node + NodeWord.Id]);
      out.double(cells[node + NodeCell.KeyUs]);
      out.int(words[2 * node + NodeWord.KeyOrdinal]);
      out.int(words[2 * node + NodeWord.Height] === 0 ? this.#trees.nodes.tradesIn(node) : 0);
      out.doubles(cells, node + NodeCell.Summary, this.#summaryCells);
    }
  }

  #readBranch(tree: number, branch: number, page: PageReader, seen: Set<number>): void {
    const { branchChildren, leafTrades } = this.#pager.limits;
    const children = page.count(branchChildren);
    const summaryCells = page.count();
    const height = this.#arena.words[2 * branch + NodeWord.Height] - 1;
    page.expect(children > 0, 'a branch is empty');
    for (let index = 0, previous = 0; index < children; index++) {
      const id = page.int();
      page.expect(seen.size < seen.add(id).size, 'a node has two parents');
      const node = this.#trees.nodes.create(id, height);
      const { cells, words } = this.#arena;
      cells[node + NodeCell.KeyUs] = page.double();
      words[2 * node + NodeWord.KeyOrdinal] = page.int();
      words[2 * node + NodeWord.End] = this.#tradeCells * page.count(leafTrades);
      // Summaries of another layout are computed again by the migration that follows.
      if (summaryCells === this.#summaryCells) page.doubles(cells, node + NodeCell.Summary, summaryCells);
      else page.skip(8 * summaryCells);
      words[2 * node + NodeWord.Parent] = branch;
      words[2 * node + NodeWord.Epoch] = 0;
      if (index === 0) words[2 * branch + NodeWord.FirstChild] = node;
      words[2 * branch + NodeWord.LastChild] = node;
      words[2 * branch + NodeWord.Children] = children;
      link(words, previous, (previous = node));
      if (height === 0) continue;
      const key = this.#trees.keyOf(tree, node);
      this.#pager.want(key, PageType.Branch, (below) => this.#readBranch(tree, node, below, seen));
    }
  }

  #writeLeaf(tree: number, leaf: number, out: PageWriter): void {
    const { words } = this.#arena;
    const { nodes } = this.#trees;
    const start = words[2 * leaf + NodeWord.Start];
    const end = words[2 * leaf + NodeWord.End];
    const hasParties = this.#hasParties(start, end);
    const hasInputs = nodes.inputs.stored.length > 0;
    out.int(nodes.tradesIn(leaf));
    this.#arena.prefetch(start, end);
    writeTrades(this.#arena, start, end, this.#tradeCells, out);
    out.byte((hasParties ? LeafHas.Parties : 0) | (hasInputs ? LeafHas.Inputs : 0));
    for (let trade = start; trade < end && hasParties; trade += this.#tradeCells) {
      out.text(this.#parties.nameOf(words[2 * trade + TradeWord.Tag] >>> PARTY_SHIFT));
    }
    if (hasInputs) nodes.inputs.write(start, end, tree + this.#inputsLostAt, out);
  }

  #hasParties(start: number, end: number): boolean {
    const { words } = this.#arena;
    for (let trade = start; trade < end && this.#parties.any; trade += this.#tradeCells) {
      if (words[2 * trade + TradeWord.Tag] >>> PARTY_SHIFT !== 0) return true;
    }
    return false;
  }

  #readLeaf(tree: number, leaf: number, page: PageReader, isRoot: boolean): void {
    const { nodes } = this.#trees;
    const trades = page.count(this.#pager.limits.leafTrades);
    page.expect(trades > 0 || isRoot, 'a leaf is empty');
    nodes.makeRoom(leaf, isRoot ? trades : Infinity);
    const { cells, words } = this.#arena;
    const start = words[2 * leaf + NodeWord.Start];
    const end = (words[2 * leaf + NodeWord.End] = start + this.#tradeCells * trades);
    readTrades(this.#arena, start, end, this.#tradeCells, page);
    cells[end] = NaN;
    nodes.inputs.blank(start, end);
    const has = page.byte();
    for (let trade = start; trade < end && (has & LeafHas.Parties) !== 0; trade += this.#tradeCells) {
      const name = page.text();
      this.#arena.words[2 * trade + TradeWord.Tag] |= this.#parties.acquire(name) << PARTY_SHIFT;
      nodes.inputs.readParty(trade, name);
    }
    if ((has & LeafHas.Inputs) !== 0) nodes.inputs.read(start, end, tree + this.#inputsLostAt, page);
  }
}
