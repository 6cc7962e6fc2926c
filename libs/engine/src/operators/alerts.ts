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

/** When an alert was raised, and by what value. NaN is null. */
interface Raising {
  readonly asOfUs: number;
  readonly value: number;
}

/** It lies on the heap, and counts against the arena's budget. */
const RAISING_BYTES = 112;
/** In a page, after an alert's name: its raising follows. Format version 1 kept none. */
const RAISING_MARK = -1;

/** Raises an alert once when its feature passes the threshold, and clears it once when that falls back past `clear`. */
export class Alerts implements SymbolOperator {
  /** The size of the operator's section. */
  readonly cells: number;
  readonly #alerts: readonly Alert[];
  /** By symbol, the raised alerts that these settings do not have. They are dropped at the symbol's next tick. */
  readonly #unknown = new Map<number, Map<string, Raising | undefined>>();
  /** By the address of a raised alert's byte. */
  readonly #raisings = new Map<number, Raising>();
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

  /** Also true for a raised alert that these settings do not have. */
  holdsAny(at: number): boolean {
    for (const { byte } of this.#alerts) if (this.#arena.bytes[8 * at + byte] === 1) return true;
    return this.#unknown.has(at);
  }

  /** The raised alerts of the run's first symbol. Where a raising is not known, the symbol's clock stands in. */
  forEachRaised(run: Run, visit: (asOfUs: number, name: string, value: number) => void): void {
    for (const { name, byte } of this.#alerts) {
      const place = 8 * run.symbols[0] + byte;
      if (this.#arena.bytes[place] === 0) continue;
      const raising = this.#raisings.get(place);
      visit(raising?.asOfUs ?? run.clockUs[0], name, raising?.value ?? NaN);
    }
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
      const raising = page.takes(RAISING_MARK) ? { asOfUs: page.double(), value: page.double() } : undefined;
      if (alert === undefined) this.#unknown.set(at, new Map(this.#unknown.get(at)).set(name, raising));
      else this.#set(8 * at + alert.byte, true, raising);
    }
  }

  write(at: number, out: PageWriter, ticked: boolean): void {
    if (ticked) this.#unknown.delete(at);
    const raised = this.#alerts
      .filter(({ byte }) => this.#arena.bytes[8 * at + byte] === 1)
      .map(({ name, byte }) => [name, this.#raisings.get(8 * at + byte)] as const)
      .concat([...(this.#unknown.get(at) ?? [])]);
    out.int(raised.length);
    for (const [name, raising] of raised) {
      out.text(name);
      if (raising === undefined) continue;
      out.int(RAISING_MARK);
      out.double(raising.asOfUs);
      out.double(raising.value);
    }
  }

  release(at: number): void {
    this.#unknown.delete(at);
    for (const { byte } of this.#alerts) {
      if (this.#arena.bytes[8 * at + byte] === 1) this.#set(8 * at + byte, false, undefined);
    }
  }

  #set(place: number, raised: boolean, raising: Raising | undefined): void {
    const { size } = this.#raisings;
    this.#arena.bytes[place] = Number(raised);
    if (raising === undefined) this.#raisings.delete(place);
    else this.#raisings.set(place, raising);
    this.#arena.usedBytes += RAISING_BYTES * (this.#raisings.size - size);
  }

  /** A replay evaluates no features, so the change has to be in a snapshot. */
  #flip({ name, byte }: Alert, value: number, run: Run, step: number, idleUs: number | undefined): void {
    const at = run.symbols[step];
    const raised = this.#arena.bytes[8 * at + byte] === 0;
    const asOfUs = idleUs ?? run.clockUs[step];
    this.#set(8 * at + byte, raised, raised ? { asOfUs, value } : undefined);
    this.#snapshots.require(at);
    run.events.push({
      type: raised ? 'alert_raised' : 'alert_cleared',
      symbol: this.#directory.nameOf(symbolAt(this.#arena, at)),
      as_of_us: asOfUs,
      alert: name,
      value: Number.isNaN(value) ? null : value,
      cause: idleUs === undefined ? 'tick' : 'idle',
    });
    run.claimEvents(step);
  }
}
