import type { TopicPartition } from '../ports/probe';

/** The records of a partition below this offset have been read. */
export interface InputOffset extends TopicPartition {
  readonly offset: number;
  /** Where the record at the offset holds several ticks, those below this number have been read too. Never 0. */
  readonly part?: number;
}

export function isBefore(a: InputOffset, b: InputOffset): boolean {
  return a.offset === b.offset ? (a.part ?? 0) < (b.part ?? 0) : a.offset < b.offset;
}

/** How far a task has read each of its inputs. The first one's commit metadata describes the task. */
export type Position = readonly InputOffset[];

export function samePartition(a: TopicPartition, b: TopicPartition): boolean {
  return a.partition === b.partition && a.topic === b.topic;
}

export function sameInputs(a: readonly TopicPartition[], b: readonly TopicPartition[]): boolean {
  return a.length === b.length && a.every((input, index) => samePartition(input, b[index]));
}

export function samePosition(a: Position, b: Position): boolean {
  return sameInputs(a, b) && a.every((input, index) => sameOffset(input, b[index]));
}

export function sameOffset(a: Pick<InputOffset, 'offset' | 'part'>, b: typeof a): boolean {
  return a.offset === b.offset && a.part === b.part;
}

/** Adds up the offsets. The sum grows with every record that is read, so it serves as a measure of progress. */
export function sumOf(position: Position): number {
  return position.reduce((sum, { offset }) => sum + offset, 0);
}
