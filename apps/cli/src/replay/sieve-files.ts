import { batchRowsFor, Engine, Results } from '@ticksieve/engine';
import { randomInt } from 'node:crypto';
import type { Config } from '../config';
import type { FileBatch } from '../files/read-ticks';
import { Spill } from '../files/spill';

/** Sees what the engine made of each batch, and at the end the events of the gaps that are still open. */
interface Observer {
  batch(input: FileBatch, results: Results, nowUs: number): Promise<void>;
  ending(results: Results): Promise<void>;
}

export async function sieveFiles(
  batches: AsyncIterable<FileBatch>,
  { engine: settings, budget, filter }: Config,
  scratchDirectory: string,
  observer: Observer,
): Promise<void> {
  const spill = new Spill(scratchDirectory);
  const results = new Results(settings.features.length, batchRowsFor(settings.features.length));
  try {
    // The seed only places ids in tables. No result depends on it.
    const engine = await spill.run(Engine.open({ settings, seed: randomInt(2 ** 31), budget, filter }));
    for await (const input of batches) {
      const nowUs = Date.now() * 1000;
      await spill.run(engine.process(input.batch, results, nowUs));
      await observer.batch(input, results, nowUs);
      await spill.relieve(engine);
    }
    for (let more = true; more;) {
      results.clear();
      more = await spill.run(engine.finish(results));
      await observer.ending(results);
      if (more) await spill.relieve(engine);
    }
  } finally {
    await spill.close();
  }
}
