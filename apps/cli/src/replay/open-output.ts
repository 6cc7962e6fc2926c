import type { Output, OutputFormat, OutputPlan } from './outputs';
import { openParquetOutput } from './parquet-output';
import { TextOutput } from './text-output';

export async function openOutput(plan: OutputPlan, format: OutputFormat): Promise<Output> {
  return format === 'parquet' ? openParquetOutput(plan) : new TextOutput(plan, format);
}
