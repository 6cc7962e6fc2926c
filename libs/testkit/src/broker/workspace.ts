import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const START_TIMEOUT_MS = 150_000;

// Each line of input lists the living processes. The input ends however the owner does, even by SIGKILL.
const JANITOR = `
let input = '';
process.stdin.on('data', (text) => (input += text)).on('end', () => {
  for (const pid of JSON.parse(input.trim().split('\\n').pop() || '[]'))
    try { process.kill(pid, 'SIGKILL'); } catch {}
  require('fs').promises.rm(process.argv[1], { recursive: true, force: true, maxRetries: 10 });
});`;

export interface Server {
  readonly pid: number;
  /** Resolves once the probe is true. Rejects, with the end of the server's log, if it exits first. */
  until(probe: () => Promise<boolean>): Promise<void>;
  kill(signal?: NodeJS.Signals): Promise<void>;
}

/** A temporary directory and the servers that run in it. Neither outlives this process. */
export class Workspace {
  readonly dir = mkdtempSync(join(tmpdir(), 'ticksieve-services-'));
  readonly #living = new Set<ChildProcess>();
  readonly #janitor = spawn(process.execPath, ['-e', JANITOR, this.dir], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  readonly #swept = once(this.#janitor, 'exit');

  start(name: string, command: string, args: readonly string[]): Server {
    const logFile = join(this.dir, `${name}.log`);
    const log = openSync(logFile, 'a');
    // Detached, so that Ctrl-C reaches the owner alone, which can then stop its clients first.
    const child = spawn(command, args, { cwd: this.dir, detached: true, stdio: ['ignore', log, log] });
    closeSync(log);
    const ended = (): void => {
      this.#living.delete(child);
      this.#tellJanitor();
    };
    child.once('exit', ended).once('error', ended);
    this.#living.add(child);
    this.#tellJanitor();
    return {
      pid: child.pid ?? NaN,
      kill: (signal = 'SIGKILL') => this.#kill(child, signal),
      until: async (probe) => {
        const deadline = Date.now() + START_TIMEOUT_MS;
        while (!(await probe().catch(() => false))) {
          if (!this.#living.has(child) || Date.now() > deadline) {
            throw new Error(`${name} did not start:\n${readFileSync(logFile, 'utf8').slice(-3000)}`);
          }
          await sleep(100);
        }
      },
    };
  }

  async remove(): Promise<void> {
    await Promise.all([...this.#living].map((child) => this.#kill(child, 'SIGKILL')));
    this.#janitor.stdin.end();
    await this.#swept;
  }

  async #kill(child: ChildProcess, signal: NodeJS.Signals): Promise<void> {
    if (!this.#living.has(child)) return;
    child.kill(signal);
    await once(child, 'exit');
  }

  #tellJanitor(): void {
    if (!this.#janitor.stdin.writable) return;
    this.#janitor.stdin.write(`${JSON.stringify([...this.#living].flatMap((child) => child.pid ?? []))}\n`);
  }
}
