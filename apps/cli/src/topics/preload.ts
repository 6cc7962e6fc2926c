import type { TickBatch } from '@ticksieve/engine';
import { preload as preloadTicks, SILENT_PROBE } from '@ticksieve/runtime';
import { loadConfig } from '../config';
import { checkInputs } from '../files/input-files';
import { readTicks, type ReadOptions } from '../files/read-ticks';
import { Tally } from '../files/tally';
import { describeCounts } from '../run/counts-text';
import { runtimeSettings, withPorts } from '../run/wiring';
import { reportInvalidRows } from './invalid-rows';

export interface PreloadOptions extends ReadOptions {
  readonly config?: string;
}

export async function preload(paths: string[], options: PreloadOptions): Promise<void> {
  const config = await loadConfig(options.config);
  checkInputs(paths);
  const tally = new Tally();
  async function* batches(): AsyncGenerator<TickBatch> {
    for await (const input of readTicks(paths, config, options)) {
      yield input.batch;
      tally.add(input);
    }
  }
  const counts = await withPorts(config, SILENT_PROBE, (ports) =>
    preloadTicks(runtimeSettings(config), ports, batches()),
  );
  process.stdout.write(describeCounts([counts]));
  if (counts.rejected.too_old) {
    process.stdout.write(
      'Ticks that are too_old are not remembered. To keep them, lengthen dedup.horizon and preload again.\n',
    );
  }
  if (counts.bars > 0) {
    process.stdout.write(
      `These bars were not written to ${config.barsTopic}. A later revision of one goes on from the number that it has here, which after a reset can be lower than in that topic. If the topic has bars of these times, name a new one.\n`,
    );
  }
  reportInvalidRows(tally);
}
