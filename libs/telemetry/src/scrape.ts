import type { Meter } from '@opentelemetry/api';
import { emptyResource } from '@opentelemetry/resources';
import { MeterProvider, MetricReader, type MetricData } from '@opentelemetry/sdk-metrics';
import { SCOPE } from './exporters';
import { withoutStaleGauges } from './temporality';

/** One thread's metrics as plain data, which can be posted to another. */
export type CollectedMetrics = readonly MetricData[];

/** The meter behind /metrics. It works whether or not anything is exported. */
export class ScrapeReader extends MetricReader {
  readonly meter: Meter = new MeterProvider({ readers: [this] }).getMeter(SCOPE);

  constructor() {
    super({ aggregationTemporalitySelector: withoutStaleGauges() });
  }

  async read(): Promise<CollectedMetrics> {
    const { resourceMetrics, errors } = await this.collect();
    if (errors.length > 0) throw errors[0];
    return resourceMetrics.scopeMetrics.flatMap((scope) => scope.metrics);
  }

  protected async onForceFlush(): Promise<void> {}
  protected async onShutdown(): Promise<void> {}
}

/** Prometheus text. Where there are several workers, each one's series carry its number. */
export async function renderMetrics(
  workers: readonly CollectedMetrics[],
  labelled: boolean,
): Promise<string> {
  const families = new Map<string, MetricData>();
  workers.forEach((collected, worker) => {
    for (const metric of collected) {
      const { name } = metric.descriptor;
      const points = metric.dataPoints.map((point) =>
        labelled ? { ...point, attributes: { ...point.attributes, worker } } : point,
      );
      const dataPoints = [...(families.get(name)?.dataPoints ?? []), ...points];
      families.set(name, { ...metric, dataPoints } as MetricData);
    }
  });
  const { PrometheusSerializer } = await import('@opentelemetry/exporter-prometheus');
  const [withoutTargetInfo, withoutScopeInfo] = [true, true];
  return new PrometheusSerializer('', false, undefined, withoutTargetInfo, withoutScopeInfo).serialize({
    resource: emptyResource(),
    scopeMetrics: [{ scope: { name: SCOPE }, metrics: [...families.values()] }],
  });
}
