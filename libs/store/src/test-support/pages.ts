export const journalKey = (number: number): string => `i${number.toString(36).padStart(7, '0')}`;

/** Half go to RocksDB and half to segments. */
export const KEYS = Array.from({ length: 400 }, (_, index) =>
  index < 200 ? `page-${index}` : journalKey(index),
);

export function pageOf(round: number): Buffer {
  return Buffer.from(new Uint32Array(1024).fill(round).buffer);
}
