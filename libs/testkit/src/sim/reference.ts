import { DEFAULT_LIMITS, driveSync, Engine, Results, TickBatch, VERDICT_NAMES } from '@ticksieve/engine';
import type { Bar, EngineSettings, Limits, SieveEvent, Work } from '@ticksieve/engine';
import { addMapped, featuresAt, type SimFeatures, type SimTick } from './sim-codec';

const AMPLE = { dedupBytes: 1 << 16, windowBytes: 1 << 24 };

/** An engine that never crashes, fed one tick at a time. */
export class Reference {
  readonly events: SieveEvent[] = [];
  /** The bars that were written since the settings last had none. */
  bars: Bar[] = [];
  readonly #pages = new Map<string, Uint8Array | undefined>();
  readonly #limits: Limits;
  #settings: EngineSettings;
  #engine: Engine;
  #batch: TickBatch;
  #results: Results;

  constructor(settings: EngineSettings, limits = DEFAULT_LIMITS) {
    this.#limits = limits;
    this.#settings = settings;
    this.#engine = this.#open();
    this.#batch = new TickBatch(1, settings.extra);
    this.#results = new Results(settings.features.length, 1);
  }

  configure(settings: EngineSettings): void {
    if (settings === this.#settings) return;
    do {
      const checkpoint = this.#engine.checkpoint(true);
      for (const { key, bytes } of checkpoint.changes) this.#pages.set(key, bytes?.slice());
      checkpoint.stored();
    } while (this.#engine.needsReplay);
    this.#settings = settings;
    this.#engine = this.#open();
    this.#batch = new TickBatch(1, settings.extra);
    this.#results = new Results(settings.features.length, 1);
    if (!settings.bars) this.bars = [];
  }

  push(tick: SimTick): { verdict: string; features?: SimFeatures } {
    const [batch, results] = [this.#batch, this.#results];
    batch.clear();
    addMapped(batch, tick);
    this.#run(this.#engine.rerun(batch, results, 0));
    this.#collect();
    const verdict = VERDICT_NAMES[batch.verdict[0]];
    return { verdict, features: verdict === 'accepted' ? featuresAt(batch, results, 0, 'tick') : undefined };
  }

  finish(): void {
    for (let more = true; more; this.#collect()) {
      more = this.#run(this.#engine.finish(this.#results));
    }
  }

  #collect(): void {
    this.events.push(...this.#results.events);
    this.bars.push(...this.#results.bars);
  }

  #open(): Engine {
    return this.#run(Engine.open({ settings: this.#settings, seed: 1, budget: AMPLE, limits: this.#limits }));
  }

  #run<T>(work: Work<T>): T {
    return driveSync(work, (key) => this.#pages.get(key)?.slice());
  }
}
