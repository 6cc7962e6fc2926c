import { metrics, trace, type Meter, type Tracer } from '@opentelemetry/api';
import {
  getBooleanFromEnv,
  getStringFromEnv,
  getStringListFromEnv,
  setGlobalErrorHandler,
} from '@opentelemetry/core';
import type { Probe } from '@ticksieve/runtime';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { pushReader } from './push-reader';

export const SCOPE = 'ticksieve';
const FLUSH_MS = 2_000;

interface Exporters {
  readonly tracer?: Tracer;
  readonly meter?: Meter;
  close(): Promise<void>;
}

/**
 * Starts the Node SDK for the signals that `OTEL_*` variables give a destination. Left to itself the SDK
 * would send everything to localhost, and merely loading it costs memory and start-up time.
 */
export async function startExporters(app: string, log: Probe['log']): Promise<Exporters> {
  const traceExporters = exportersFor('TRACES');
  const metricExporters = exportersFor('METRICS');
  const [tracing, metering] = [traceExporters.length > 0, metricExporters.length > 0];
  if (!tracing && !metering) return { close: async () => undefined };

  const { NodeSDK, resources } = await import('@opentelemetry/sdk-node');
  const sdk = new NodeSDK({
    resource: resources
      .defaultResource()
      .merge(resources.resourceFromAttributes({ 'service.name': app, 'service.instance.id': randomUUID() })),
    // Parents are passed explicitly. An async context manager would slow every promise in the thread.
    // The SDK takes null for none, though its types leave that out.
    contextManager: null as never,
    logRecordProcessors: [],
    ...(!tracing && { spanProcessors: [] }),
    metricReaders: await Promise.all(metricExporters.map(pushReader)),
  });
  const report = (error: unknown): void =>
    log('warn', 'telemetry could not be exported; processing is not affected', { error: String(error) });
  setGlobalErrorHandler(report);
  sdk.start();
  return {
    tracer: tracing ? trace.getTracer(SCOPE) : undefined,
    meter: metering ? metrics.getMeter(SCOPE) : undefined,
    close: () => Promise.race([sdk.shutdown().catch(report), sleep(FLUSH_MS, undefined, { ref: false })]),
  };
}

function exportersFor(signal: 'TRACES' | 'METRICS'): string[] {
  const named = getStringListFromEnv(`OTEL_${signal}_EXPORTER`) ?? [];
  if (getBooleanFromEnv('OTEL_SDK_DISABLED') || named.includes('none')) return [];
  // The SDK's own Prometheus server would want the port on which /metrics is served already.
  if (named.length > 0) return named.filter((name) => name !== 'prometheus');
  const endpoint =
    getStringFromEnv(`OTEL_EXPORTER_OTLP_${signal}_ENDPOINT`) ??
    getStringFromEnv('OTEL_EXPORTER_OTLP_ENDPOINT');
  return endpoint === undefined ? [] : ['otlp'];
}
