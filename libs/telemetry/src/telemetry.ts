import type { Disk, Probe, RuntimeStatus } from '@ticksieve/runtime';
import { startExporters } from './exporters';
import { observeFigures, type Snapshot } from './figures';
import { Logger, type LogThreshold } from './logger';
import { TelemetryProbe } from './probe';
import { ScrapeReader, type CollectedMetrics } from './scrape';
import { timeLookups } from './timed-disk';
import { Timings } from './timings';

interface TelemetryOptions {
  /** The consumer group, and the service's name unless `OTEL_SERVICE_NAME` is set. */
  readonly app: string;
  readonly level: LogThreshold;
}

export interface Telemetry {
  readonly probe: Probe;
  /** The same disk, with its reads timed. */
  timeLookups(disk: Disk): Disk;
  /** Says where the counters and gauges come from. Call it once. */
  observe(status: () => RuntimeStatus): void;
  collect(): Promise<CollectedMetrics>;
  /** Flushes logs and exports, waiting at most two seconds for a collector. */
  close(): Promise<void>;
}

/** Call this once in each thread that runs a runtime. */
export async function startTelemetry({ app, level }: TelemetryOptions): Promise<Telemetry> {
  const logger = new Logger(level);
  const exporters = await startExporters(app, logger.log);
  const scrape = new ScrapeReader();
  const meters = exporters.meter ? [scrape.meter, exporters.meter] : [scrape.meter];
  const timings = new Timings(meters);
  const probe = new TelemetryProbe(app, exporters.tracer, timings, logger);
  return {
    probe,
    timeLookups: (disk) => timeLookups(disk, timings),
    observe: (status) => {
      const { failures, ticks } = probe;
      const takeSnapshot = (): Snapshot => ({
        status: status(),
        failures,
        cappedBatches: ticks.cappedBatches,
      });
      for (const meter of meters) observeFigures(meter, takeSnapshot);
    },
    collect: () => scrape.read(),
    close: async () => {
      await exporters.close();
      logger.close();
    },
  };
}
