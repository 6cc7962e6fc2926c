import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { vi } from 'vitest';
import type { App, Settings } from '../../harness/app';

/** The variables are set only while the process is spawned, so tests may run side by side. */
export function runWith(
  app: App,
  environment: Record<string, string>,
  args: string[] = [],
  changes?: Settings,
) {
  for (const [name, value] of Object.entries(environment)) vi.stubEnv(name, value);
  try {
    return app.start(['run', ...args], changes);
  } finally {
    vi.unstubAllEnvs();
  }
}

/** Runs a server for the length of `use`. */
export async function withServer<T>(program: string, args: string[], use: () => Promise<T>) {
  const child = spawn(program, args, { stdio: 'ignore', timeout: 200_000, killSignal: 'SIGKILL' });
  const ended = once(child, 'exit');
  try {
    return await use();
  } finally {
    child.kill('SIGKILL');
    await ended;
  }
}

/** Undefined while the server is starting. */
export const getJson = (url: string): Promise<any> =>
  fetch(url)
    .then((response) => response.json())
    .catch(() => undefined);

/** Lends the address of a server that takes requests and answers none. */
export async function withCollectorThatHangs(use: (url: string) => Promise<void>) {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  try {
    await use(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  } finally {
    server.close().closeAllConnections();
  }
}
