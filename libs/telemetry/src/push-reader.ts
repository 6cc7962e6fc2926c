import { getNumberFromEnv, getStringFromEnv } from '@opentelemetry/core';
import {
  ConsoleMetricExporter,
  PeriodicExportingMetricReader,
  type IMetricReader,
  type PushMetricExporter,
} from '@opentelemetry/sdk-metrics';
import { SieveError } from '@ticksieve/engine';
import { withoutStaleGauges } from './temporality';

/** Builds the metric reader that the SDK would build from the `OTEL_*` variables, except that it drops stale gauges. */
export async function pushReader(exporterName: string): Promise<IMetricReader> {
  const exporter = await exporterNamed(exporterName);
  exporter.selectAggregationTemporality = withoutStaleGauges(
    exporter.selectAggregationTemporality?.bind(exporter),
  );
  const exportIntervalMillis = positive('OTEL_METRIC_EXPORT_INTERVAL') ?? 60_000;
  const exportTimeoutMillis = Math.min(
    positive('OTEL_METRIC_EXPORT_TIMEOUT') ?? 30_000,
    exportIntervalMillis,
  );
  return new PeriodicExportingMetricReader({ exporter, exportIntervalMillis, exportTimeoutMillis });
}

async function exporterNamed(name: string): Promise<PushMetricExporter> {
  if (name === 'console') return new ConsoleMetricExporter();
  if (name !== 'otlp') {
    const message = `OTEL_METRICS_EXPORTER must be otlp, console, prometheus or none, not ${JSON.stringify(name)}`;
    throw new SieveError('usage', 'telemetry_settings', message);
  }
  const protocol =
    getStringFromEnv('OTEL_EXPORTER_OTLP_METRICS_PROTOCOL') ??
    getStringFromEnv('OTEL_EXPORTER_OTLP_PROTOCOL');
  const { OTLPMetricExporter } = await (protocol === 'grpc'
    ? import('@opentelemetry/exporter-metrics-otlp-grpc')
    : protocol === 'http/json'
      ? import('@opentelemetry/exporter-metrics-otlp-http')
      : import('@opentelemetry/exporter-metrics-otlp-proto'));
  return new OTLPMetricExporter();
}

function positive(variable: string): number | undefined {
  const value = getNumberFromEnv(variable) ?? 0;
  return value > 0 ? value : undefined;
}
