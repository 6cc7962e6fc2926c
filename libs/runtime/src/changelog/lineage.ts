/** A checkpoint's name: the random id of the attempt that wrote it, and its number in the partition's history. */
export type CheckpointId = readonly [attempt: string, number: number];

/** A checkpoint's id, then the last checkpoint of each earlier attempt, newest first. */
export type Lineage = readonly CheckpointId[];

/** A lineage lists this many attempts. A local store that is older than all of them is restored from Kafka. */
const STINTS_KEPT = 32;

export function randomId(random: number): string {
  return Math.floor(random * 2 ** 52).toString(36);
}

export function extend(lineage: Lineage, attempt: string): Lineage {
  const earlier = lineage.filter(([other]) => other !== attempt);
  return [[attempt, (lineage[0]?.[1] ?? 0) + 1] as const, ...earlier].slice(0, STINTS_KEPT);
}

/** True where `id` is the lineage's own checkpoint or one that led to it. */
export function includes(lineage: Lineage, [attempt, number]: CheckpointId): boolean {
  return lineage.some(([other, last]) => other === attempt && number <= last);
}

export function sameCheckpoint(a: CheckpointId, b: CheckpointId): boolean {
  return a[0] === b[0] && a[1] === b[1];
}
