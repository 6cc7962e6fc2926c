import { Kind } from '../tick/batch';

/*
 * One remembered tick in the id log. Entries are facts: none is ever changed.
 *
 *   0       2      3       4       12       16        20       24      28
 *   | bytes | kind | flags | time  | content | ordinal | symbol | shape | source | id | price | qty |
 *                                                      |<----------- key ---------->| corrections only
 *
 * `ordinal` is the tick's place in its symbol's arrivals. `content` is a fingerprint. `shape` holds the
 * lengths of source and id, which are each padded with zeros to a multiple of four bytes.
 */
export const Entry = { Bytes: 0, Kind: 2, Flags: 3, Time: 4, Content: 12, Ordinal: 16, Key: 20 } as const;
export const Key = { Symbol: 0, Shape: 4, Text: 8 } as const;
export const CORRECTION_BYTES = 16;
export const LEAST_ENTRY_BYTES = Entry.Key + Key.Text;

/** An entry that is no tick. It says that amendments which waited before its ordinal have found their trade. */
export const SETTLED_KIND = 5;

/** The two low bits of the flags are the side. */
export const SIDE_MASK = 3;
/** This amendment came when there was no trade for it. */
export const WAITING_FLAG = 4;

export function entryBytes(page: DataView, at: number): number {
  return page.getUint16(at + Entry.Bytes, true);
}

export function entryKeyBytes(page: DataView, at: number): number {
  return (
    entryBytes(page, at) -
    Entry.Key -
    (page.getUint8(at + Entry.Kind) === Kind.Correct ? CORRECTION_BYTES : 0)
  );
}

/** Ordinals wrap at 2^32, so they are compared by their distance. */
export function arrivedBefore(ordinal: number, other: number): boolean {
  return ((ordinal - other) | 0) < 0;
}
