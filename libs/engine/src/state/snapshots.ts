import type { Limits } from '../limits';
import type { Arena } from './arena';
import type { PageWriter } from './page-writer';
import { CHANGED_AT_CELL, HeaderWord, SymbolFlag } from './symbol-record';

/** Snapshot bytes that each byte of journal pays for: as a rule, and while a backlog is being drained. */
const USUAL_SHARE = 0.5;
const BACKLOG_SHARE = 0.02;
const BACKLOG_FILLED = 0.25;

/**
 * Decides when each symbol's state is saved. A symbol is its last snapshot plus its later journal entries, so a
 * checkpoint needs no snapshot at all. Taking them keeps a recovery short, and lets symbols leave memory.
 *
 * Each checkpoint spends a share of its journal bytes on the symbols that have waited longest.
 */
export class Snapshots {
  /** The journal page of each changed symbol's first entry after its snapshot, oldest first. */
  readonly #changed = new Map<number, number>();
  /**
   * The symbol that has been changed for longest, or 0. Finding it in the map would mean passing all deleted entries.
   */
  #oldest = 0;
  readonly #required = new Set<number>();
  #journalPage = 0;
  #journalBytes = 0;
  /** What may still be spent. It is negative after a large snapshot. */
  #creditBytes = 0;
  #meanFilled = 0;
  readonly #arena: Arena;
  readonly #limits: Limits;

  constructor(arena: Arena, limits: Limits) {
    this.#arena = arena;
    this.#limits = limits;
  }

  get changedCount(): number {
    return this.#changed.size;
  }

  get requiredCount(): number {
    return this.#required.size;
  }

  /** The page from which a recovery has to replay the journal, or Infinity. */
  get replayFromPage(): number {
    return this.#changed.get(this.#oldest) ?? Infinity;
  }

  /** True when a recovery would have to replay more than it should. */
  get overdue(): boolean {
    return this.#oldest !== 0 && this.#bytesBehind(this.#oldest) > this.#limits.replayBytes;
  }

  /** Under a backlog, batches come well filled. `filled` is a batch's rows as a share of its capacity. */
  batchCame(filled: number): void {
    this.#meanFilled += (filled - this.#meanFilled) / 4;
  }

  /** Says where the journal stands, before the entries that `countEntry` is then told of. */
  journalAt(page: number, bytes: number): void {
    this.#journalPage = page;
    this.#journalBytes = bytes;
  }

  /** Counts a journal entry of the symbol, and returns its ordinal. */
  countEntry(at: number): number {
    const { words } = this.#arena;
    if ((words[2 * at + HeaderWord.Flags] & SymbolFlag.Changed) === 0) this.#enqueue(at);
    return (words[2 * at + HeaderWord.Ordinal] = (words[2 * at + HeaderWord.Ordinal] + 1) | 0);
  }

  /** Puts the symbol into the next checkpoint, as is needed after a change that the journal does not record. */
  require(at: number): void {
    this.#required.add(at);
  }

  /** Forgets symbols that have no state any more. */
  forget(addresses: readonly number[]): void {
    for (const at of addresses) {
      this.#changed.delete(at);
      this.#required.delete(at);
    }
    [this.#oldest = 0] = this.#changed.keys();
  }

  isSaved(at: number): boolean {
    return !this.#changed.has(at) && !this.#required.has(at);
  }

  forEachUnsaved(visit: (at: number) => void): void {
    for (const at of this.#changed.keys()) visit(at);
    for (const at of this.#required) if (!this.#changed.has(at)) visit(at);
  }

  /** Has `save` write the symbols whose turn it is. A `hurried` checkpoint takes as many as one checkpoint may. */
  take(
    out: PageWriter,
    journalBytes: number,
    hurried: boolean,
    mostBytes: number,
    save: (at: number, ticked: boolean) => void,
  ): void {
    const limits = this.#limits;
    const backlog = this.#meanFilled >= BACKLOG_FILLED && journalBytes > 0;
    const mostReplayBytes = backlog ? limits.backlogReplayBytes : limits.replayBytes;
    const startBytes = out.bytesWritten;
    const creditBytes = this.#creditBytes + journalBytes * (backlog ? BACKLOG_SHARE : USUAL_SHARE);
    const saveOne = (at: number): void => {
      save(at, this.#changed.delete(at));
      this.#arena.words[2 * at + HeaderWord.Flags] &= ~SymbolFlag.Changed;
    };

    this.#required.forEach(saveOne);
    this.#required.clear();
    for (const at of this.#changed.keys()) {
      const pressing = hurried || this.#bytesBehind(at) > mostReplayBytes;
      if (out.bytesWritten - startBytes >= Math.min(pressing ? limits.snapshotBytes : creditBytes, mostBytes))
        break;
      saveOne(at);
    }
    [this.#oldest = 0] = this.#changed.keys();
    const leftBytes = creditBytes - (out.bytesWritten - startBytes);
    this.#creditBytes = Math.max(-limits.snapshotBytes, Math.min(leftBytes, 0));
  }

  #bytesBehind(at: number): number {
    return this.#journalBytes - this.#arena.cells[at + CHANGED_AT_CELL];
  }

  #enqueue(at: number): void {
    const { cells, words } = this.#arena;
    words[2 * at + HeaderWord.Flags] |= SymbolFlag.Changed;
    cells[at + CHANGED_AT_CELL] = this.#journalBytes;
    this.#oldest ||= at;
    this.#changed.set(at, this.#journalPage);
  }
}
