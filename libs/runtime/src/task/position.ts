import type { TopicPartition } from '../ports/probe';

/** The records of a partition below this offset have been read. */
export interface InputOffset extends TopicPartition {
  readonly offset: number;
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
  return sameInputs(a, b) && a.every(({ offset }, index) => offset === b[index].offset);
}

/** Grows with every record that is read. */
export function sumOf(position: Position): number {
  return position.reduce((sum, { offset }) => sum + offset, 0);
}
