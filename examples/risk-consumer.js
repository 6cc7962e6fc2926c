// The reading side of a risk engine: blocks a symbol while its turnover is over a limit.
//   node examples/risk-consumer.js [--brokers HOST:PORT] [--topic NAME] [--limit N] [--until-caught-up]
//
// It reads through kcat. Any client will do that honours isolation.level=read_committed, as those built on
// librdkafka or the Java client do. kafkajs 2.2.4 does not: it can deliver records of aborted transactions.
import { propagation, ROOT_CONTEXT, SpanKind, trace } from '@opentelemetry/api';
import { NodeSDK } from '@opentelemetry/sdk-node';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';

const { values: options } = parseArgs({
  options: {
    brokers: { type: 'string', default: 'localhost:9092' },
    topic: { type: 'string', default: 'ticks.features' },
    limit: { type: 'string', default: '100000' },
    'until-caught-up': { type: 'boolean', default: false },
  },
});

// Spans go where the standard OTEL_* variables say, and nowhere when none is set.
const exports = process.env.OTEL_TRACES_EXPORTER ?? process.env.OTEL_EXPORTER_OTLP_ENDPOINT;
const sdk = exports
  ? new NodeSDK({ serviceName: 'risk-engine', metricReaders: [], logRecordProcessors: [] })
  : undefined;
sdk?.start();
const tracer = trace.getTracer('risk-engine');

const blocked = new Set();

/** Each record holds a symbol's whole state, so reading one again after a restart does no harm. */
function check({ symbol, notional_1m: notional }) {
  const isOver = notional > Number(options.limit);
  if (isOver === blocked.has(symbol)) return;
  if (isOver) blocked.add(symbol);
  else blocked.delete(symbol);
  console.log(`${isOver ? 'block' : 'allow'} ${JSON.stringify(symbol)}: notional_1m is ${notional}`);
}

/** A record whose tick was traced carries a traceparent. kcat lists headers as name, value, name, value. */
function continueTrace(headers = []) {
  const at = headers.indexOf('traceparent');
  if (at < 0) return undefined;
  const parent = propagation.extract(ROOT_CONTEXT, { traceparent: headers[at + 1] });
  return tracer.startSpan(`process ${options.topic}`, { kind: SpanKind.CONSUMER }, parent);
}

const kcat = spawn(
  'kcat',
  [
    '-C',
    '-J',
    '-u',
    '-q',
    '-b',
    options.brokers,
    '-t',
    options.topic,
    '-X',
    'isolation.level=read_committed',
  ].concat(options['until-caught-up'] ? ['-e'] : []),
  { stdio: ['ignore', 'pipe', 'inherit'] },
);
await once(kcat, 'spawn');
const closed = once(kcat, 'close');
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => kcat.kill());

for await (const line of createInterface({ input: kcat.stdout })) {
  const { headers, payload } = JSON.parse(line);
  const span = continueTrace(headers);
  check(JSON.parse(payload));
  span?.end();
}
await sdk?.shutdown();
[process.exitCode] = await closed;
