import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { peakResidentMb } from './usage';

const KEPT_ERROR_CHARACTERS = 4000;
const LONGEST_LIFE_MS = 30 * 60_000;

const running = new Set<ChildProcess>();
process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')));

export interface Finished {
  readonly output: string;
  readonly seconds: number;
  readonly peakResidentMb: number;
}

/** A measured process. It cannot outlive the benchmark. */
export class Child {
  readonly pid: number;
  readonly startedMs = performance.now();
  readonly #process: ChildProcess;
  readonly #closed: Promise<unknown>;
  #output = '';
  #errors = '';

  constructor(
    command: string,
    args: readonly string[],
    env: NodeJS.ProcessEnv = {},
    longestMs = LONGEST_LIFE_MS,
  ) {
    const child = spawn(command, args, {
      env: { ...process.env, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
      timeout: longestMs,
      killSignal: 'SIGKILL',
    });
    if (child.pid === undefined) {
      child.on('error', () => undefined);
      throw new Error(`Could not start ${command}. Install it and put it on the PATH.`);
    }
    this.pid = child.pid;
    this.#process = child;
    running.add(child);
    this.#closed = once(child, 'close').then(() => running.delete(child));
    child.stdout.setEncoding('utf8').on('data', (text: string) => (this.#output += text));
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#errors = (this.#errors + text).slice(-KEPT_ERROR_CHARACTERS);
    });
  }

  get #alive(): boolean {
    return this.#process.exitCode === null && this.#process.signalCode === null;
  }

  /** Polls until `done`, and fails with the process's last words if it exits or takes too long first. */
  async until(
    what: string,
    done: () => boolean | Promise<boolean>,
    everyMs: number,
    mostMs = 300_000,
  ): Promise<void> {
    const deadlineMs = performance.now() + mostMs;
    while (!(await done())) {
      if (!this.#alive) throw this.#failure(`exited before ${what}`);
      if (performance.now() > deadlineMs) throw this.#failure(`ran ${mostMs / 1000} s without ${what}`);
      await sleep(everyMs);
    }
  }

  /** Waits for a successful exit. */
  async finished(): Promise<Finished> {
    let peakMb = 0;
    const sampler = setInterval(() => {
      if (this.#alive) peakMb = peakResidentMb(this.pid) || peakMb;
    }, 20);
    await this.#closed;
    clearInterval(sampler);
    if (this.#process.exitCode !== 0) throw this.#failure('failed');
    return {
      output: this.#output,
      seconds: (performance.now() - this.startedMs) / 1000,
      peakResidentMb: peakMb,
    };
  }

  async stop(signal: 'SIGKILL' | 'SIGTERM'): Promise<void> {
    this.#process.kill(signal);
    await this.#closed;
  }

  #failure(what: string): Error {
    const said = this.#output.slice(-KEPT_ERROR_CHARACTERS) + this.#errors;
    return new Error(`${this.#process.spawnargs.join(' ').slice(0, 200)} ${what}:\n${said}`);
  }
}
