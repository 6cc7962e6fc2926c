import { constants } from 'node:os';

/** Ends a tool on Ctrl-C through `process.exit`, which takes its processes, directories and brokers with it. */
export function exitOnInterrupt(): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => process.exit(128 + constants.signals[signal]));
  }
  process.stdout.on('error', () => process.exit(128 + constants.signals.SIGPIPE));
}
