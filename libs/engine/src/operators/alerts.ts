import { derivationsOf } from '../features/derivations';
import { compileLack } from '../features/derived-code';
import type { Results, SieveEvent } from '../results';
import type { EngineSettings } from '../settings';
import { aligned, type Arena } from '../state/arena';
import type { Directory } from '../state/directory';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import type { Snapshots } from '../state/snapshots';
import { Section, symbolAt, type SymbolOperator } from '../state/symbol-record';
import type { Run } from './run';

interface Alert {
  readonly name: string;
  readonly feature: number;
  /** The byte of a symbol's record that is 1 while the alert is raised. */
  readonly byte: number;
  /** 1 for `above` and -1 for `below`. The two levels are multiplied by it. */
  readonly sign: number;
  readonly raiseLevel: number;
  readonly clearLevel: number;
  /** Whether a step lacks a field of the tick that the feature reads, if it reads any. */
  readonly lacksField: ((run: Run, step: number) => boolean) | undefined;
}

/** Raises an alert once when its feature passes the threshold, and clears it once when that falls back past `clear`. */
export class Alerts implements SymbolOperator {
  /** The size of the operator's section. */
  readonly cells: number;
  readonly #alerts: readonly Alert[];
  /** By symbol, the raised alerts that these settings do not have. They are dropped at the symbol's next tick. */
  readonly #unknown = new Map<number, string[]>();
  readonly #arena: Arena;
  readonly #directory: Directory;
  readonly #snapshots: Snapshots;

  constructor(
    arena: Arena,
    directory: Directory,
    snapshots: Snapshots,
    { alerts, features, extra }: EngineSettings,
  ) {
    this.#arena = arena;
    this.#directory = directory;
    this.#snapshots = snapshots;
    this.cells = aligned(Math.ceil(alerts.length / 8));
    const derivations = derivationsOf(features);
    this.#alerts = alerts.map(({ name, feature, above, below, clear }, index) => {
      const sign = above === undefined ? -1 : 1;
      const threshold = above ?? (below as number);
      const watched = features.findIndex((candidate) => candidate.name === feature);
      const fields = derivations.get(watched)?.fields ?? [];
      return {
        name,
        feature: watched,
        lacksField: fields.length > 0 ? compileLack(fields, extra) : undefined,
        byte: 8 * Section.Planned + index,
        sign,
        raiseLevel: sign * threshold,
        clearLevel: sign * (clear ?? threshold),
      };
    });
  }

  apply(run: Run, { features, featureCount }: Results): void {
    if (this.#alerts.length === 0) return;
    for (let step = 0; step < run.count; step++) {
      if (run.accepted[step] === 1) this.judge(run, step, features, run.rows[step] * featureCount);
    }
  }

  /** Judges a step's symbol by the features from `valuesAt` on. In a refresh, the features are as of `idleUs`. */
  judge(run: Run, step: number, values: Float64Array, valuesAt: number, idleUs?: number): void {
    const { bytes } = this.#arena;
    const allBounds = run.bounds.size > 0 ? run.bounds.get(step) : undefined;
    for (const alert of this.#alerts) {
      const wasRaised = bytes[8 * run.symbols[step] + alert.byte] === 1;
      const bounds = allBounds?.get(alert.feature);
      // While a window is not covered, what is known can raise an alert, and nothing can clear one.
      if (bounds !== undefined && wasRaised) continue;
      const value = bounds === undefined ? values[valuesAt + alert.feature] : bounds[alert.sign > 0 ? 0 : 1];
      // A quote has no price and a refresh has no tick, which says nothing about the breach.
      if (wasRaised && value !== value && alert.lacksField?.(run, step)) continue;
      if (alert.sign * value > (wasRaised ? alert.clearLevel : alert.raiseLevel) !== wasRaised)
        this.#flip(alert, value, run, step, idleUs);
    }
  }

  raised(at: number): string[] {
    return this.#alerts.filter(({ byte }) => this.#arena.bytes[8 * at + byte] === 1).map(({ name }) => name);
  }

  /** Clears the alerts of a symbol that retires, since nothing else would ever clear them. */
  clearAll(at: number, asOfUs: number, into: SieveEvent[]): void {
    for (const alert of this.raised(at)) {
      const symbol = this.#directory.nameOf(symbolAt(this.#arena, at));
      into.push({ type: 'alert_cleared', symbol, as_of_us: asOfUs, alert, value: null, cause: 'idle' });
    }
  }

  read(at: number, page: PageReader): void {
    for (let left = page.count(); left > 0; left--) {
      const name = page.text();
      const alert = this.#alerts.find((candidate) => candidate.name === name);
      if (alert !== undefined) this.#arena.bytes[8 * at + alert.byte] = 1;
      else this.#unknown.set(at, [...(this.#unknown.get(at) ?? []), name]);
    }
  }

  write(at: number, out: PageWriter, ticked: boolean): void {
    if (ticked) this.#unknown.delete(at);
    const names = [...this.raised(at), ...(this.#unknown.get(at) ?? [])];
    out.int(names.length);
    for (const name of names) out.text(name);
  }

  release(at: number): void {
    this.#unknown.delete(at);
  }

  /** A replay evaluates no features, so the change has to be in a snapshot. */
  #flip({ name, byte }: Alert, value: number, run: Run, step: number, idleUs: number | undefined): void {
    const at = run.symbols[step];
    const raised = (this.#arena.bytes[8 * at + byte] ^= 1) === 1;
    this.#snapshots.require(at);
    run.events.push({
      type: raised ? 'alert_raised' : 'alert_cleared',
      symbol: this.#directory.nameOf(symbolAt(this.#arena, at)),
      as_of_us: idleUs ?? run.clockUs[step],
      alert: name,
      value: Number.isNaN(value) ? null : value,
      cause: idleUs === undefined ? 'tick' : 'idle',
    });
    run.claimEvents(step);
  }
}
