import { createParquetTable, type TableWriter } from '@ticksieve/codec';
import type { Results, TickBatch } from '@ticksieve/engine';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import {
  outputColumns,
  outputNames,
  type Output,
  type OutputName,
  type OutputPlan,
  type RecordFile,
  type Row,
} from './outputs';

export async function openParquetOutput(plan: OutputPlan): Promise<Output> {
  const columns = outputColumns(plan);
  const tables = {} as Record<OutputName, TableWriter>;
  for (const name of outputNames(plan.hasBars))
    tables[name] = await createParquetTable(join(plan.directory, `${name}.parquet`), columns[name]);
  return {
    async writeTicks(batch: TickBatch, results: Results) {
      tables.clean.addTicks(columns.clean, batch, results);
      if (plan.featureNames.length > 0) tables.features.addTicks(columns.features, batch, results);
      // The compressor's native buffers are freed only in a turn of the event loop.
      await setImmediate();
    },
    async writeRecords(file: RecordFile, rows: readonly Row[]) {
      tables[file].addRecords(rows);
    },
    async close() {
      for (const table of Object.values(tables)) table.close();
    },
  };
}
