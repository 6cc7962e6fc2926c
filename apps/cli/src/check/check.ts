import { SieveError } from '@ticksieve/engine';
import { loadConfig, type Config } from '../config';
import { formatDuration } from '../config/quantities';
import { Exit } from '../exit';
import { usageError } from '../files/input-files';
import { printable } from '../printable';
import type { Finding } from './finding';

export interface CheckOptions {
  readonly config?: string;
  readonly offline?: boolean;
  readonly online?: boolean;
}

export async function check(file: string | undefined, options: CheckOptions): Promise<void> {
  if (file !== undefined && options.config !== undefined)
    throw usageError('name the configuration only once');
  const path = file ?? options.config;
  const config = await loadConfig(path);
  const { features, alerts, horizonUs } = config.engine;
  const contents = `features: ${features.length}, alerts: ${alerts.length}, dedup.horizon: ${formatDuration(horizonUs)}`;
  print({ level: 'ok', text: `${path ?? 'the default configuration'} is valid (${contents})` });
  if (options.offline) return;
  const findings = await checkServices(config, options.online ?? false);
  findings.forEach(print);
  if (findings.some(({ level }) => level === 'problem')) process.exitCode = Exit.Failed;
}

async function checkServices(config: Config, required: boolean): Promise<Finding[]> {
  const [{ withLog }, { checkTopics }, { checkSchemas }, { outputFormat }] = await Promise.all([
    import('../topics/connect'),
    import('./topics'),
    import('./schemas'),
    import('../topics/formats'),
  ]);
  try {
    return await withLog({ ...config.kafka, retryForMs: 1000, requestTimeoutMs: 5000 }, async (log) => [
      ...(await checkTopics(log, config)),
      ...(await checkSchemas(config, await outputFormat(log, config))),
    ]);
  } catch (error) {
    if (!(error instanceof SieveError)) throw error;
    // A refused login is a problem in any case. No broker at all is usual for someone who only replays files.
    if (error.remedy !== 'retry' || required) return [{ level: 'problem', text: error.message }];
    return [{ level: 'note', text: `topics and schemas were not checked: ${error.message}` }];
  }
}

function print({ level, text }: Finding): void {
  process.stdout.write(`${level.padEnd(8)}${printable(text)}\n`);
}
