import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { App, Settings } from '../harness/app';
import type { CliProcess, Ending } from '../harness/cli-process';

const RESTART_MS = 500;

/** One `ticksieve run` with a disk of its own, under a supervisor that starts it again if it stops. */
export class Instance {
  readonly stateDir: string;
  /** Endings that no fault asked for, and requested stops that failed. */
  readonly surprises: Ending[] = [];
  /** Standard error of every process so far. */
  readonly logs: string[] = [];
  readonly #launch: () => CliProcess;
  #process: CliProcess | undefined;
  #supervised = true;

  constructor(
    app: App,
    readonly name: string,
    settings: Settings,
  ) {
    this.stateDir = join(app.dir, name);
    this.#launch = () => app.start(['run'], { ...settings, state: { dir: this.stateDir } });
  }

  start(): void {
    if (!this.#supervised) return;
    const started = (this.#process = this.#launch());
    void started.ended.then(async (ending) => {
      this.logs.push(ending.stderr);
      if (this.#process !== started) return;
      this.surprises.push(ending);
      await sleep(RESTART_MS);
      if (this.#process === started) this.start();
    });
  }

  async ready(): Promise<void> {
    await this.#process?.ready();
  }

  /** Whether it has got as far as serving HTTP, by when it handles signals. */
  get isUp(): boolean {
    return this.#process?.running === true && this.#process.stderr.includes('"url"');
  }

  signal(signal: 'SIGSTOP' | 'SIGCONT'): void {
    this.#process?.signal(signal);
  }

  async end(signal: 'SIGKILL' | 'SIGTERM'): Promise<void> {
    const ending = this.#process?.end(signal);
    this.#process = undefined;
    const ended = await ending;
    if (ended?.status) this.surprises.push(ended);
  }

  retire(signal: 'SIGKILL' | 'SIGTERM'): Promise<void> {
    this.#supervised = false;
    return this.end(signal);
  }
}
