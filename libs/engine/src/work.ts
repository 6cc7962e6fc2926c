/** A page's bytes, or undefined where the store has no such key. */
export type StoredPage = Uint8Array | undefined;

/** A look at pages of which the engine keeps nothing. */
export interface Glance {
  /** For each key, the bytes that the engine will look at. The others need not be the page's own. */
  readonly spans: readonly { readonly from: number; readonly to: number }[];
  readonly show: (index: number, page: Uint8Array) => void;
}

/** The keys of pages to read. */
export interface PageRequest extends ReadonlyArray<string> {
  /** If given, a store may show a page in a buffer that it reuses, and leave that page out of its answer. */
  readonly glance?: Glance;
}

/**
 * Engine work that may need pages from the store. It yields their keys and is resumed with their
 * bytes, in the same order. The engine does no I/O itself, and runs one piece of work at a time.
 * After work has thrown or been abandoned, the engine must be dropped.
 */
export type Work<T> = Generator<PageRequest, T, readonly StoredPage[]>;

/** One write of a checkpoint. Keys are short ASCII. */
export interface PageChange {
  readonly key: string;
  /** Undefined deletes the page. At most 4 MB. */
  readonly bytes: Uint8Array | undefined;
  /** Indexes and filter bits, which the engine can derive again. They need no copy in Kafka. */
  readonly derived: boolean;
}

/**
 * Everything that changed since the last checkpoint. Apply it to the store atomically, then call
 * `stored`. The bytes are reused after that. The engine may work meanwhile, but not checkpoint again.
 */
export interface Checkpoint {
  readonly changes: readonly PageChange[];
  stored(): void;
}

export async function drive<T>(
  work: Work<T>,
  read: (keys: PageRequest) => Promise<readonly StoredPage[]>,
): Promise<T> {
  let step = work.next();
  while (!step.done) step = work.next(await read(step.value));
  return step.value;
}

export function driveSync<T>(work: Work<T>, read: (key: string) => StoredPage): T {
  let step = work.next();
  while (!step.done) step = work.next(step.value.map(read));
  return step.value;
}
