import type { PageRequest, StoredPage } from '@ticksieve/engine';

/**
 * The local pages of one partition. Damage is `rebuild` `store_damaged`; a full disk is `fatal` `disk_full`.
 * A killed process loses at most its latest writes, whole and in order.
 */
export interface PageStore {
  /** The caller may keep the bytes. */
  read(keys: PageRequest): Promise<StoredPage[]>;
  /** All or nothing. Undefined bytes delete the key. The bytes may be reused once it resolves. */
  write(changes: readonly { readonly key: string; readonly bytes: Uint8Array | undefined }[]): Promise<void>;
  /** Leaves an empty, working store, however damaged it was. */
  wipe(): Promise<void>;
  close(): Promise<void>;
}

/** One instance's state directory, which it holds locked. */
export interface Disk {
  /** Random, and the same each time that this directory is opened. */
  readonly id: string;
  /** The names of the stores that exist. */
  list(): Promise<string[]>;
  /** Creates the store if need be. One too damaged to open comes back empty. */
  open(name: string): Promise<PageStore>;
  remove(name: string): Promise<void>;
  close(): Promise<void>;
}
