/** Capacities of the engine's structures. Tests shrink them so that every edge is reached. */
export interface Limits {
  /** Trades in a leaf. A full leaf splits. Part of the stored format, as sums are grouped by leaf. */
  readonly leafTrades: number;
  /** A new leaf starts at this many, which leaves room for late trades. */
  readonly leafFillTrades: number;
  readonly branchChildren: number;
  /** A larger summary lies neither in its node nor in a page. Part of the stored format. */
  readonly nodeSummaryCells: number;
  /** A page of the journal is closed once it is this full. At most `JOURNAL_PAGE_BYTES`. */
  readonly journalFillBytes: number;
  /** Pages of the journal that are judged and collected together. */
  readonly collectPages: number;
  readonly indexPageSlots: number;
  /** Index pages of the smallest generation. */
  readonly leastIndexPages: number;
  /** Index bytes that one checkpoint carries. The rest waits for the next. */
  readonly indexSaveBytes: number;
  /** Filter hits that are confirmed together. A batch with more is taken in parts. */
  readonly coldLookups: number;
  /** The ids' memory is fitted to its budget once in this many rows, since that costs as much as a tick. */
  readonly upkeepRows: number;
  readonly gapsPerPage: number;
  /** Neighbouring bars whose revisions share a page. Part of the stored format. */
  readonly barsPerPage: number;
  readonly symbolsPerPage: number;
  /** Dirty bytes at which the engine asks for a checkpoint, whatever its budget. */
  readonly checkpointBytes: number;
  /**
   * The most journal that a recovery may have to replay: one limit for normal running, and one for a crash in a
   * backlog.
   */
  readonly replayBytes: number;
  readonly backlogReplayBytes: number;
  /** A checkpoint takes no further snapshot once it has this many bytes of them, which bounds its pause. */
  readonly snapshotBytes: number;
  /** A symbol with this many changed leaves is in the next checkpoint, so that no one snapshot is large. */
  readonly unsavedLeaves: number;
  /**
   * The most cancels, corrections and releases that are remembered for one id. A further one is rejected as invalid.
   */
  readonly amendmentsPerId: number;
  /** The bits of each id hash that are used. Tests clear most of them to force collisions. */
  readonly hashMask: number;
  /** 0 makes every filter answer "maybe". */
  readonly filterBitsPerId: number;
}

export const DEFAULT_LIMITS: Limits = {
  leafTrades: 64,
  leafFillTrades: 56,
  branchChildren: 16,
  nodeSummaryCells: 1024,
  journalFillBytes: 16_384,
  collectPages: 32,
  indexPageSlots: 512,
  leastIndexPages: 32,
  indexSaveBytes: 2 << 20,
  coldLookups: 2048,
  upkeepRows: 64,
  gapsPerPage: 64,
  barsPerPage: 128,
  symbolsPerPage: 64,
  checkpointBytes: 8 << 20,
  replayBytes: 6 << 20,
  backlogReplayBytes: 96 << 20,
  snapshotBytes: 2 << 20,
  unsavedLeaves: 1536,
  amendmentsPerId: 4096,
  hashMask: -1,
  filterBitsPerId: 16,
};

export const TINY_LIMITS: Limits = {
  ...DEFAULT_LIMITS,
  leafTrades: 4,
  leafFillTrades: 3,
  branchChildren: 3,
  nodeSummaryCells: 20,
  journalFillBytes: 240,
  collectPages: 2,
  indexPageSlots: 8,
  leastIndexPages: 4,
  indexSaveBytes: 256,
  coldLookups: 4,
  upkeepRows: 2,
  gapsPerPage: 2,
  barsPerPage: 2,
  symbolsPerPage: 2,
  checkpointBytes: 16_384,
  replayBytes: 4096,
  backlogReplayBytes: 16_384,
  snapshotBytes: 8192,
  unsavedLeaves: 24,
};
