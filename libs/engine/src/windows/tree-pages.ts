import { PageType } from '../pages/format';
import { PageReader } from '../pages/page-reader';
import type { PageWriter } from '../pages/page-writer';
import { LEAF_OVERHEAD_BYTES } from './leaf-pool';
import { Branch, eachNode, firstLeaf, Leaf } from './nodes';
import { TRADE_CELLS } from './trade';
import type { TradeTree } from './trade-tree';

/*
 * How a tree is stored. Its root lies in the symbol's page, and every other node is a page.
 *
 *   tree    | next id | height | root's id | node |
 *   leaf    | trades | their cells | has parties | a party for each trade |
 *   branch  | children | summary width | for each child: id, time, ordinal, summary |
 */
const MOST_HEIGHT = 32;

/** Writes the root into the open page. Call `saveNodes` once that page has ended. */
export function writeTree(tree: TradeTree, out: PageWriter): void {
  tree.settle();
  let height = 0;
  for (let node = tree.root; node instanceof Branch; node = node.children[0]) height++;
  for (const value of [tree.nextId, height, tree.root.id]) out.int(value);
  writeNode(tree, tree.root, out);
}

export function saveNodes(tree: TradeTree, out: PageWriter, node: Leaf | Branch = tree.root): void {
  if (!node.dirty) return;
  node.dirty = false;
  if (node instanceof Branch) for (const child of node.children) saveNodes(tree, out, child);
  if (node === tree.root) return;
  out.begin(PageType.Node);
  writeNode(tree, node, out);
  out.end(tree.keyOf(node));
  node.epoch = tree.forest.pager.epoch;
}

/** Reads the root and wants the branches. Once they are loaded, call `linkLeaves`. Other leaves stay spilled. */
export function readTree(tree: TradeTree, page: PageReader): void {
  tree.unload(tree.root);
  tree.nextId = page.int();
  const height = page.count(MOST_HEIGHT);
  tree.root = newNode(tree, page.int(), height);
  readNode(tree, tree.root, page, height, new Set());
}

export function linkLeaves(tree: TradeTree): void {
  tree.first = tree.tail = firstLeaf(tree.root);
  eachNode(tree.root, (node) => {
    if (node instanceof Leaf && node !== tree.first) tree.tail = tree.tail.next = node;
  });
}

export function wantLeaf(tree: TradeTree, leaf: Leaf): void {
  if (leaf.spilled) wantNode(tree, leaf, 0, undefined);
}

/** Lets a leaf's trades leave memory, if the store has them. The tail stays: it may become the root, which has no page. */
export function spillLeaf(tree: TradeTree, leaf: Leaf): void {
  const stored = leaf.epoch >= 0 && leaf.epoch <= tree.forest.pager.storedEpoch && !leaf.dirty;
  if (!stored || leaf.spilled || leaf === tree.tail) return;
  tree.forest.pool.release(leaf);
  leaf.parties = undefined;
  tree.spilledLeaves++;
}

function newNode(tree: TradeTree, id: number, height: number): Leaf | Branch {
  if (height > 0) return tree.newBranch(id);
  tree.spilledLeaves++;
  tree.forest.overheadBytes += LEAF_OVERHEAD_BYTES;
  return new Leaf(id);
}

function wantNode(tree: TradeTree, node: Leaf | Branch, height: number, seen: Set<number> | undefined): void {
  const key = tree.keyOf(node);
  tree.forest.pager.want(key, (page) =>
    readNode(tree, node, new PageReader(key, page, PageType.Node), height, seen),
  );
}

function writeNode(tree: TradeTree, node: Leaf | Branch, out: PageWriter): void {
  if (node instanceof Leaf) {
    out.int(node.trades);
    out.doubles(node.cells, node.start, node.end - node.start);
    out.byte(node.parties === undefined ? 0 : 1);
    for (const party of node.parties ?? []) out.text(party);
    return;
  }
  const { width } = tree.layout;
  out.int(node.children.length);
  out.int(width);
  node.children.forEach((child, index) => {
    out.int(child.id);
    out.double(node.timesUs[index]);
    out.int(node.ordinals[index]);
    out.doubles(node.summaries, index * width, width);
  });
}

function readNode(
  tree: TradeTree,
  node: Leaf | Branch,
  page: PageReader,
  height: number,
  seen: Set<number> | undefined,
): void {
  if (node instanceof Leaf) return readLeaf(tree, node, page);
  const children = page.count(tree.forest.pager.limits.branchChildren);
  const width = page.count();
  page.expect(children > 0, 'a branch is empty');
  for (let index = 0; index < children; index++) {
    const child = newNode(tree, page.int(), height - 1);
    page.expect(seen?.has(child.id) === false, 'a node has two parents');
    seen?.add(child.id);
    child.parent = node;
    child.epoch = 0;
    node.children.push(child);
    node.timesUs.push(page.double());
    node.ordinals.push(page.int());
    // Summaries of another layout are computed again by the migration that follows.
    if (width === tree.layout.width) page.doubles(node.summaries, index * width, width);
    else page.skip(8 * width);
    if (child instanceof Branch) wantNode(tree, child, height - 1, seen);
  }
}

function readLeaf(tree: TradeTree, leaf: Leaf, page: PageReader): void {
  const trades = page.count(tree.forest.pager.limits.leafTrades);
  page.expect(trades > 0 || leaf === tree.root, 'a leaf is empty');
  tree.forest.pool.fit(leaf, trades + 1);
  page.doubles(leaf.cells, leaf.start, trades * TRADE_CELLS);
  leaf.end += trades * TRADE_CELLS;
  if (page.byte() !== 0) leaf.parties = Array.from({ length: trades }, () => page.text());
  tree.spilledLeaves--;
}
