import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { startCli, type CliOptions } from '../measure/cli';
import type { Session } from '../suite';
import { HORIZON_US } from '../workload';
import type { Contender } from './contender';
import { openLab } from './lab';
import { BEST_PEER } from './peer';

export interface Sink {
  readonly url: string;
  bytes: number;
}

/** Takes OTLP over HTTP and throws it away. */
export async function openSink(session: Session): Promise<Sink> {
  const server = createServer((request, response) => {
    request.on('data', (chunk: Buffer) => (sink.bytes += chunk.length)).on('end', () => response.end());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  session.defer(async () => server.close());
  const sink = { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, bytes: 0 };
  return sink;
}

export interface Variant extends CliOptions {
  /** Top-level keys of the configuration. */
  readonly config?: { readonly state?: object; readonly [key: string]: unknown };
}

/** For a backlog, the peer has a thread for each of two cores, so ticksieve has as many. */
export const BOTH_CORES: Variant = { config: { workers: BEST_PEER.threads } };

export const TELEMETRY_OFF: Variant = { ...BOTH_CORES, env: { OTEL_SDK_DISABLED: 'true' } };

/** The built command line with its default settings, exporting traces and metrics. */
export function ticksieve(session: Session, variant: Variant = {}): Contender {
  const { cli, profile = cli === undefined ? session.profile : undefined } = variant;
  return {
    name: 'ticksieve',
    profiled: profile !== undefined,
    async start(app, { instance, commitEveryMs, standbys }) {
      const lab = await session.shared(openLab);
      const sink = await session.shared(openSink);
      const config = {
        app: app.name,
        standbys,
        kafka: { brokers: lab.brokers },
        registry: { url: lab.registryUrl },
        topics: app.topics,
        http: { port: 0 },
        commit: { every: `${commitEveryMs}ms` },
        dedup: { horizon: `${HORIZON_US / 1000}ms` },
        ...variant.config,
        state: { ...variant.config?.state, dir: join(app.dir, instance) },
      };
      const path = join(app.dir, `${instance}.yaml`);
      await mkdir(app.dir, { recursive: true });
      await writeFile(path, JSON.stringify(config));
      const env = {
        OTEL_EXPORTER_OTLP_ENDPOINT: sink.url,
        OTEL_METRIC_EXPORT_INTERVAL: '5000',
        ...variant.env,
      };
      return startCli(session, ['run', '--config', path], {
        env,
        cli,
        profile,
        longestMs: variant.longestMs,
      });
    },
  };
}
