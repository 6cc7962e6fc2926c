import type { IdStore } from './dedup/id-store';
import type { Alerts } from './features/alerts';
import type { Evaluator } from './features/evaluator';
import type { Plan } from './features/plan';
import type { Pager } from './pages/pager';
import type { EngineSettings } from './settings';
import type { Symbols } from './symbols/symbols';

/** The figures that the root page keeps. */
export interface Totals {
  newestEventUs: number;
  unmatchedAmendments: number;
}

/** One engine's parts, as each of its jobs sees them. */
export interface Parts {
  readonly settings: EngineSettings;
  readonly plan: Plan;
  readonly evaluator: Evaluator;
  readonly alerts: Alerts;
  readonly pager: Pager;
  readonly ids: IdStore;
  readonly symbols: Symbols;
  readonly totals: Totals;
}
