import type { SieveEvent } from '@ticksieve/engine';
import { Tally } from '../counts';
import { Deferred } from '../flow/signal';
import type { Fields } from '../ports/probe';
import type { RecentRejection } from '../queries/inspection';

/** What one partition did in one transaction. None of it is shown to anyone before the commit. */
export class PendingCommit {
  readonly tally = new Tally();
  readonly rejections: RecentRejection[] = [];
  readonly events: SieveEvent[] = [];
  /** One of the symbols that were accepted. */
  symbol: string | undefined;
  /** For the log: the first rejected tick of each verdict. */
  readonly firstRejections = new Map<number, Fields>();
  /** For the log: the settings that differ from those of the previous checkpoint. */
  changedSettings: readonly string[] = [];
  readonly committed = new Deferred();

  constructor(readonly sinceMs: number) {}
}
