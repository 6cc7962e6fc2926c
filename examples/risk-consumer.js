// The reading side of a risk engine: blocks a symbol while its turnover is over a limit.
//   node examples/risk-consumer.js [--brokers HOST:PORT] [--topic NAME] [--latest NAME] [--limit N] [--until-caught-up]
//
// It reads through kcat. Any client will do that honours isolation.level=read_committed, as those built on
// librdkafka or the Java client do. kafkajs 2.2.4 does not: it can deliver records of aborted transactions.
import { propagation, ROOT_CONTEXT, SpanKind, trace } from '@opentelemetry/api';
import { NodeSDK } from '@opentelemetry/sdk-node';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';

const { values: options } = parseArgs({
  options: {
    brokers: { type: 'string', default: 'localhost:9092' },
    topic: { type: 'string', default: 'ticks.features' },
    latest: { type: 'string', default: 'ticks.latest' },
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

const blocked = new Map();
const children = new Set();
let stopping = false;

/** Each record holds a symbol's whole state, so the newest is all that matters. */
function check({ record: { symbol, notional_1m: notional }, headers }) {
  const span = continueTrace(headers);
  // An unknown turnover, as after a change of the window, lifts no block.
  const isOver = notional === null ? (blocked.get(symbol) ?? false) : notional > Number(options.limit);
  if (isOver !== blocked.get(symbol))
    console.log(`${isOver ? 'block' : 'allow'} ${JSON.stringify(symbol)}: notional_1m is ${notional}`);
  blocked.set(symbol, isOver);
  span?.end();
}

/** A record whose tick was traced carries a traceparent. kcat lists headers as name, value, name, value. */
function continueTrace(headers = []) {
  const at = headers.indexOf('traceparent');
  if (at < 0) return undefined;
  const parent = propagation.extract(ROOT_CONTEXT, { traceparent: headers[at + 1] });
  return tracer.startSpan(`process ${options.topic}`, { kind: SpanKind.CONSUMER }, parent);
}

/** Yields each line that kcat prints. */
async function* kcat(args, isolation = 'read_committed') {
  if (stopping) throw new Error('stopped');
  const settings = ['-X', `isolation.level=${isolation}`, '-X', 'fetch.wait.max.ms=100'];
  const child = spawn('kcat', ['-b', options.brokers, '-q', ...settings, ...args], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  children.add(child);
  await once(child, 'spawn');
  const closed = once(child, 'close');
  yield* createInterface({ input: child.stdout });
  const [status] = await closed;
  children.delete(child);
  if (stopping || status !== 0) throw new Error(`kcat ended with status ${status}`);
}

async function partitionsOf(name) {
  let listing = '';
  for await (const line of kcat(['-L', '-J'])) listing += line;
  const topic = JSON.parse(listing).topics.find((each) => each.topic === name);
  if (!topic) throw new Error(`There is no topic ${name}. Name the app's topics with --topic and --latest.`);
  return topic.partitions.map(({ partition }) => partition);
}

/** By partition. */
async function endOffsets(topic, isolation) {
  const wanted = (await partitionsOf(topic)).flatMap((partition) => ['-t', `${topic}:${partition}:-1`]);
  const ends = [];
  for await (const line of kcat(['-Q', ...wanted], isolation)) {
    const [, partition, offset] = /\[(\d+)\] offset (\d+)/.exec(line);
    ends[partition] = Number(offset);
  }
  return ends;
}

/** Waits until every transaction that has written to the topic so far has ended there. */
async function settle(topic) {
  const written = await endOffsets(topic, 'read_uncommitted');
  const isOpen = async () => (await endOffsets(topic)).some((end, partition) => end < written[partition]);
  if (!(await isOpen())) return;
  console.error(`waiting for a transaction on ${topic}`);
  while (await isOpen()) await sleep(100);
}

/** Hands over the records from these offsets on, by partition, and moves the offsets past them. */
async function read(topic, offsets, take, toTheEnd = true) {
  const readPartition = async (from, partition) => {
    const place = ['-t', topic, '-p', String(partition), '-o', String(from)];
    for await (const line of kcat(['-C', '-J', '-u', ...place, ...(toTheEnd ? ['-e'] : [])])) {
      const { offset, headers, payload } = JSON.parse(line);
      offsets[partition] = offset + 1;
      if (payload !== null) take({ record: JSON.parse(payload), headers });
    }
  };
  await Promise.all(offsets.map(readPartition));
}

async function main() {
  const newest = new Map();
  const keep = (message) => newest.set(message.record.symbol, message);

  // No gap: the latest values are read after these offsets were noted, so they cover all that lies before them.
  const offsets = await endOffsets(options.topic);
  await settle(options.latest);
  const beginnings = (await partitionsOf(options.latest)).map(() => 'beginning');
  await read(options.latest, beginnings, keep);

  // No step back: they may be ahead of the offsets, so nothing is decided until the features have caught up.
  await settle(options.topic);
  await read(options.topic, offsets, keep);
  for (const symbol of [...newest.keys()].sort()) check(newest.get(symbol));

  if (!options['until-caught-up']) await read(options.topic, offsets, check, false);
}

function stop() {
  stopping = true;
  for (const child of children) child.kill();
}

for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, stop);
try {
  await main();
} catch (error) {
  if (!stopping) {
    console.error(error.message);
    process.exitCode = 1;
  }
  stop();
}
await sdk?.shutdown();
