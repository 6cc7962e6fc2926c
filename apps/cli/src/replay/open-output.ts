import type { Config } from '../config';
import type { Output, OutputFormat, OutputPlan } from './outputs';
import { TextOutput } from './text-output';

export async function openOutput(config: Config, directory: string, format: OutputFormat): Promise<Output> {
  const plan: OutputPlan = {
    directory,
    featureNames: config.engine.features.map(({ name }) => name),
    carry: config.carry,
    extra: config.engine.extra ?? [],
    hasBars: Boolean(config.barsTopic),
  };
  return new TextOutput(plan, format);
}
