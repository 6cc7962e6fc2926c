import type { Output, OutputFormat, OutputPlan } from './outputs';
import { TextOutput } from './text-output';

export async function openOutput(plan: OutputPlan, format: OutputFormat): Promise<Output> {
  return new TextOutput(plan, format);
}
