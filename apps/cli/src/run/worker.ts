import { startRuntime, type Counts, type RuntimeSettings } from '@ticksieve/runtime';
import { startTelemetry } from '@ticksieve/telemetry';
import type { Config } from '../config';
import { localMember, type Member } from '../http/member';
import { runtimeSettings, withPorts } from './wiring';

export interface WorkerPlan extends Pick<RuntimeSettings, 'siblingOf' | 'httpAddress' | 'untilCaughtUp'> {
  /** From 0 up to `workers`. */
  readonly index: number;
}

/** One member of the group, with its own connections and state slot. */
export interface Worker {
  readonly instanceId: string;
  readonly member: Member;
  /** Settles once everything of its own is closed. */
  readonly done: Promise<Counts>;
  stop(): void;
}

/** Runs it on the calling thread. Resolves once it holds its state slot. */
export async function startWorker(config: Config, plan: WorkerPlan): Promise<Worker> {
  const telemetry = await startTelemetry({ app: config.app, level: config.log.level });
  return new Promise((resolve, reject) => {
    const done: Promise<Counts> = withPorts(config, telemetry.probe, (ports) => {
      const runtime = startRuntime(workerSettings(config, plan), {
        ...ports,
        disk: telemetry.timeLookups(ports.disk),
      });
      const member = localMember({ config, runtime, log: ports.log, telemetry });
      resolve({ instanceId: runtime.instanceId, member, done, stop: () => runtime.stop() });
      return runtime.done;
    }).finally(() => telemetry.close());
    done.catch(reject);
  });
}

function workerSettings(config: Config, { index, ...plan }: WorkerPlan): RuntimeSettings {
  const settings = runtimeSettings(config);
  return {
    ...settings,
    ...plan,
    startingTogether: config.workers,
    // No configured id holds a "~", so this cannot be another instance's.
    instanceId: index > 0 && config.instanceId ? `${config.instanceId}~${index}` : config.instanceId,
    dedupMemoryBytes: Math.floor(settings.dedupMemoryBytes / config.workers),
    windowMemoryBytes: Math.floor(settings.windowMemoryBytes / config.workers),
  };
}
