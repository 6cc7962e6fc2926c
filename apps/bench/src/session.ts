import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { formatCell } from './report/markdown';
import type { Choices, Session } from './suite';

export interface OpenSession extends Session {
  close(): Promise<void>;
}

export async function openSession(choices: Choices): Promise<OpenSession> {
  const { toy, only = /^/ } = choices;
  const scratchDir = await mkdtemp(join(tmpdir(), 'ticksieve-bench-'));
  const cleanUps: (() => Promise<unknown>)[] = [() => rm(scratchDir, { recursive: true, force: true })];
  const resources = new Map<unknown, Promise<unknown>>();
  const session: OpenSession = {
    ...choices,
    scratchDir,
    sized: (full, small) => (toy ? small : full),
    select(cases) {
      const selected = cases.filter(({ name }) => only.test(name));
      if (selected.length > 0) return selected;
      throw new Error(`--only matches none of: ${cases.map(({ name }) => name).join('; ')}`);
    },
    shared<T>(make: (session: Session) => Promise<T>): Promise<T> {
      if (!resources.has(make)) resources.set(make, make(session));
      return resources.get(make) as Promise<T>;
    },
    defer: (cleanUp) => void cleanUps.push(cleanUp),
    note(row) {
      const cells = Object.entries(row).map(([key, value]) => `${key}=${formatCell(value)}`);
      console.error(`  ${cells.join('  ')}`);
      return row;
    },
    async close() {
      for (let cleanUp = cleanUps.pop(); cleanUp; cleanUp = cleanUps.pop())
        await cleanUp().catch(console.error);
    },
  };
  return session;
}
