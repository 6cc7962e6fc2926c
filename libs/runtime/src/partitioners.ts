export const PARTITIONERS = ['murmur2', 'crc32'] as const;
export type Partitioner = (typeof PARTITIONERS)[number];

const MURMUR_SEED = 0x9747b28c;
const MURMUR_FACTOR = 0x5bd1e995;

/** The Java client's hash of a key, as a signed 32-bit integer. */
export function murmur2(bytes: Uint8Array, at: number, length: number): number {
  let hash = MURMUR_SEED ^ length;
  const end = at + length;
  for (; at + 4 <= end; at += 4) {
    const word = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
    const mixed = Math.imul(word, MURMUR_FACTOR);
    hash = Math.imul(hash, MURMUR_FACTOR) ^ Math.imul(mixed ^ (mixed >>> 24), MURMUR_FACTOR);
  }
  if (at < end) {
    for (let shift = 0; at < end; at++, shift += 8) hash ^= bytes[at] << shift;
    hash = Math.imul(hash, MURMUR_FACTOR);
  }
  hash = Math.imul(hash ^ (hash >>> 13), MURMUR_FACTOR);
  return hash ^ (hash >>> 15);
}

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >>> 1) ^ 0xedb88320 : crc >>> 1;
  return crc;
});

/** CRC-32 as a signed 32-bit integer. A native one would need a subarray and a foreign call for each tick. */
export function crc32(bytes: Uint8Array, at: number, length: number): number {
  let crc = -1;
  for (const end = at + length; at < end; at++) crc = CRC_TABLE[(crc ^ bytes[at]) & 0xff] ^ (crc >>> 8);
  return ~crc;
}

/** Where the Java client (`murmur2`) or librdkafka (`crc32`) sends a key. */
export function partitionOf(
  partitioner: Partitioner,
  bytes: Uint8Array,
  at: number,
  length: number,
  partitions: number,
): number {
  return partitioner === 'murmur2'
    ? (murmur2(bytes, at, length) & 0x7fffffff) % partitions
    : (crc32(bytes, at, length) >>> 0) % partitions;
}
