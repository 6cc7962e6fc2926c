import type { App } from '../kafka/lab';

export interface AuditJob {
  readonly brokers: readonly string[];
  readonly registryUrl: string;
  readonly topics: App['topics'];
  readonly partition: number;
}

export type AuditFigures = {
  readonly verdictsJudged: number;
  readonly featuresRecomputed: number;
  readonly missingNumbersJudged: number;
};
