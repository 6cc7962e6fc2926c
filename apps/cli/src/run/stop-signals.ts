import { constants } from 'node:os';

// Ctrl-C under npm arrives twice at once: from the terminal, and passed on by npm.
const ECHO_MS = 1000;

/** The first SIGTERM or SIGINT asks for a stop. A later one ends the process at once. */
export function onStopSignal(stop: (signal: NodeJS.Signals) => void): void {
  let firstMs: number | undefined;
  for (const signal of ['SIGTERM', 'SIGINT'] as const) {
    process.on(signal, () => {
      if (firstMs === undefined) {
        firstMs = performance.now();
        stop(signal);
      } else if (performance.now() - firstMs > ECHO_MS) process.exit(128 + constants.signals[signal]);
    });
  }
}
