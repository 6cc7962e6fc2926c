import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { until } from './until';

export const PROGRAM = resolve(process.env.TICKSIEVE_DIST ?? 'dist', 'ticksieve.js');
const NODE = process.env.TICKSIEVE_NODE ?? process.execPath;

const living = new Set<ChildProcessWithoutNullStreams>();
process.on('exit', () => living.forEach((child) => child.kill('SIGKILL')));

export interface Ending {
  /** Null when a signal ended it. */
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

export class CommandFailure extends Error {
  constructor(
    command: string,
    readonly ending: Ending,
  ) {
    super(`ticksieve ${command} ended with status ${ending.status}:\n${ending.stderr.slice(-4000)}`);
  }
}

/** The built program, as a user starts it. */
export class CliProcess {
  stdout = '';
  stderr = '';
  readonly ended: Promise<Ending>;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #command: string;

  /** With `onLine`, standard output goes there and is not kept. */
  constructor(args: readonly string[], onLine?: (line: string) => void, program = PROGRAM) {
    const child = (this.#child = spawn(NODE, [program, ...args]));
    this.#command = args[0];
    living.add(child);
    if (onLine) createInterface(child.stdout).on('line', onLine);
    else child.stdout.setEncoding('utf8').on('data', (text: string) => (this.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text: string) => (this.stderr += text));
    this.ended = new Promise((done, fail) => {
      child.on('error', fail).on('close', (status) => {
        living.delete(child);
        done({ status, stdout: this.stdout, stderr: this.stderr });
      });
    });
  }

  get running(): boolean {
    return living.has(this.#child);
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  get stdin(): NodeJS.WritableStream {
    return this.#child.stdin;
  }

  signal(signal: NodeJS.Signals): void {
    this.#child.kill(signal);
  }

  end(signal: NodeJS.Signals): Promise<Ending> {
    this.signal(signal);
    return this.ended;
  }

  /** Resolves with standard output, and rejects unless the exit status is 0. */
  async succeeded(): Promise<string> {
    const ending = await this.ended;
    if (ending.status !== 0) throw new CommandFailure(this.#command, ending);
    return ending.stdout;
  }

  /** Like `until`, but gives up as soon as the process ends. */
  until<T>(what: string, probe: () => T | Promise<T>): ReturnType<typeof until<T>> {
    return until(what, async () => {
      const found = await probe();
      if (!found && !this.running) throw new CommandFailure(this.#command, await this.ended);
      return found;
    });
  }

  /** The address that `run` has logged. */
  url(): Promise<string> {
    return this.until('the HTTP address', () => /"url":"([^"]+)"/.exec(this.stderr)?.[1]);
  }

  async ready(): Promise<void> {
    const probe = `${await this.url()}/readyz`;
    await this.until('readiness', () =>
      fetch(probe).then(
        ({ ok }) => ok,
        () => false,
      ),
    );
  }
}

/** The counts in the table that a command prints, by name. */
export function countsIn(summary: string): Record<string, number> {
  const lines = [...summary.matchAll(/^ *(\S.*?) {2,}([\d,]+)(?: {2}.*)?$/gm)];
  return Object.fromEntries(lines.map(([, name, count]) => [name, Number(count.replaceAll(',', ''))]));
}
