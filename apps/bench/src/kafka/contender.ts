import type { Child } from '../measure/child';
import type { App } from './lab';

export interface Launch {
  /** Names the instance's disk, and with it the instance's static id in the group. */
  readonly instance: string;
  readonly commitEveryMs: number;
  readonly standbys: number;
}

export const DEFAULT_LAUNCH: Launch = { instance: 'first', commitEveryMs: 100, standbys: 0 };

/** A program that does the job. */
export interface Contender {
  readonly name: string;
  /** A profile is only written on a clean exit, so such a program is not killed after its drain. */
  readonly profiled?: boolean;
  start(app: App, launch: Launch): Promise<Child>;
}
