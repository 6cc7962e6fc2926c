import type { Context } from '../context';
import { errorFields, hasRemedy, type Scope } from '../flow/scope';
import type { PageStore } from '../ports/store';
import { Follower } from './catch-up';
import type { Manifest } from './records';
import { openEngine, storeDerived } from '../state/open-engine';
import { LocalStore } from '../state/local-store';

/** Keeps a local copy of another instance's partition current, index pages included. */
export class Standby {
  /** True once the copy has been at the owner's latest checkpoint. */
  warm = false;
  readonly done: Promise<void>;
  readonly #context: Context;
  readonly #scope: Scope;
  readonly #partition: number;
  readonly #warmed: () => void;

  constructor(context: Context, parent: Scope, partition: number, warmed: () => void) {
    this.#context = context;
    this.#scope = parent.child();
    this.#partition = partition;
    this.#warmed = warmed;
    this.done = this.#run().catch((error: unknown) => {
      if (!this.#scope.ended) throw error;
    });
  }

  drop(): void {
    this.#scope.end();
  }

  async #run(): Promise<void> {
    const partition = this.#partition;
    for (let failures = 0; ; failures++) {
      const scope = this.#scope.child();
      try {
        await this.#context.stores.use(partition, (store) => this.#follow(scope, store));
      } catch (error) {
        if (this.#scope.ended || !hasRemedy(error, 'retry', 'rebuild')) throw error;
        this.#context.probe.log('warn', 'A standby starts again', { partition, ...errorFields(error) });
      } finally {
        scope.end();
      }
      if (this.warm) failures = 0;
      this.warm = false;
      await this.#scope.backOff(failures);
    }
  }

  async #follow(scope: Scope, store: PageStore): Promise<never> {
    const { host, log, topology, tuning } = this.#context;
    scope.check();
    const local = await LocalStore.open(store, topology.state.id, host.nowMs());
    const { start } = await scope.race(log.bounds(topology.state.name, this.#partition));
    const follower = new Follower(this.#context, scope, local, this.#partition, start);
    const { reader } = follower;
    let flushed: Manifest | undefined;
    let indexedAtMs = -Infinity;
    for (;;) {
      if (await follower.step()) continue;
      const { manifest, exact } = local.mark;
      // The copy is complete only at the topic's end, because compaction may have dropped a page whose replacement
      // has not been read yet.
      const atEnd = reader.position >= reader.stableEnd;
      if (atEnd && exact && manifest !== flushed) {
        flushed = manifest;
        await local.flush(reader.position, host.nowMs());
        if (manifest && host.nowMs() - indexedAtMs >= tuning.checkpointEveryMs / 2) {
          await storeDerived(await openEngine(this.#context, scope, local, manifest), local);
          indexedAtMs = host.nowMs();
        }
      } else {
        if (atEnd && !this.warm) {
          this.warm = true;
          this.#warmed();
        }
        await scope.race(reader.ready());
      }
    }
  }
}
