import type { Results } from '../results';
import type { EngineSettings } from '../settings';
import { Cell } from '../symbols/cells';
import type { SymbolState } from '../symbols/symbol-state';

interface Alert {
  readonly name: string;
  readonly feature: number;
  /** The cell that is 1 while it is raised. */
  readonly at: number;
  /** 1 for `above` and -1 for `below`. The two levels are multiplied by it. */
  readonly sign: number;
  readonly raiseLevel: number;
  readonly clearLevel: number;
}

/** Raises an alert once when its feature passes the threshold, and clears it once when that falls back past `clear`. */
export class Alerts {
  readonly all: readonly Alert[];

  constructor({ alerts, features }: EngineSettings, alertsAt: number) {
    this.all = alerts.map(({ name, feature, above, below, clear }, index) => {
      const sign = above === undefined ? -1 : 1;
      const threshold = above ?? (below as number);
      return {
        name,
        feature: features.findIndex((candidate) => candidate.name === feature),
        at: alertsAt + index,
        sign,
        raiseLevel: sign * threshold,
        clearLevel: sign * (clear ?? threshold),
      };
    });
  }

  raised(cells: Float64Array): string[] {
    return this.all.filter(({ at }) => cells[at] === 1).map(({ name }) => name);
  }

  restore(cells: Float64Array, raised: readonly string[]): void {
    for (const { name, at } of this.all) cells[at] = Number(raised.includes(name));
  }

  update(state: SymbolState, results: Results, row: number): void {
    const { cells } = state;
    for (const alert of this.all) {
      const value = results.features[row * results.featureCount + alert.feature];
      const wasRaised = cells[alert.at] === 1;
      const raised = alert.sign * value > (wasRaised ? alert.clearLevel : alert.raiseLevel);
      if (raised === wasRaised) continue;
      cells[alert.at] = Number(raised);
      results.events.push({
        type: raised ? 'alert_raised' : 'alert_cleared',
        symbol: state.name,
        as_of_us: cells[Cell.Clock],
        alert: alert.name,
        value: Number.isNaN(value) ? null : value,
      });
    }
  }
}
