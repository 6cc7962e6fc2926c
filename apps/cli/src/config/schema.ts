import { INPUT_FORMATS, MAPPABLE_NAMES, MOST_INPUTS, TIME_UNITS } from '@ticksieve/codec';
import { QUOTE_MERGES } from '@ticksieve/engine';
import { z } from 'zod';
import { alertSchema, barSchema, featureSchema, LONGEST_DURATION } from './feature-schema';
import {
  anyText,
  choice,
  duration,
  expression,
  flag,
  integer,
  matching,
  memory,
  oneOrMore,
  secret,
  text,
} from './scalars';

function byField<T>(value: z.ZodType<T>): z.ZodType<Record<string, T>, object> {
  const shape = Object.fromEntries(MAPPABLE_NAMES.map((field) => [field, value.optional()]));
  // A key that is absent stays absent.
  return z.strictObject(shape) as z.ZodType<Record<string, T>, object>;
}

const fieldSource = z
  .union([text, z.array(text).min(1, 'must not be empty'), z.strictObject({ expr: expression })])
  .transform((source) => (typeof source === 'string' ? [source] : source));

const kafkaName = matching(/^[\w.-]{1,200}$/, 'letters, digits, ".", "_" and "-"');
// No message quotes a URL, since it may hold a password.
const httpUrl = z.url({ protocol: /^https?$/, error: 'must be a URL that starts with http:// or https://' });

const tls = z.strictObject({
  ca: text.optional().describe('Trusted certificates: a PEM file, or the PEM text.'),
  cert: text.optional().describe('The client certificate, for mutual TLS.'),
  key: text.optional().describe('The client key, for mutual TLS.'),
  passphrase: secret.optional(),
  servername: text.optional(),
});

const sasl = z
  .strictObject({
    mechanism: choice(['plain', 'scram-sha-256', 'scram-sha-512', 'oauthbearer']),
    username: secret.optional(),
    password: secret.optional(),
    token: secret.optional().describe('For oauthbearer. A file is read again for each login.'),
    tokenModule: text
      .optional()
      .describe('In place of token: a JavaScript module whose default export returns one.'),
    extensions: z
      .record(z.string(), matching(/^[ -~]+$/, 'printable ASCII'))
      .refine(
        (extensions) => Object.keys(extensions).every((name) => /^(?!auth$)[A-Za-z]+$/.test(name)),
        'must have names of letters only, and none named auth',
      )
      .optional()
      .describe('For oauthbearer: SASL extensions, such as logicalCluster.'),
  })
  .superRefine((login, context) => {
    const has = (key: keyof typeof login): boolean => login[key] !== undefined;
    if (login.mechanism === 'oauthbearer') {
      if (has('token') === has('tokenModule'))
        context.addIssue('needs token or tokenModule for oauthbearer, and not both');
      return;
    }
    for (const key of ['username', 'password'] as const) {
      if (!has(key)) context.addIssue(`needs ${key} for ${login.mechanism}`);
    }
    for (const key of ['tokenModule', 'extensions'] as const) {
      if (has(key)) context.addIssue(`takes ${key} only for oauthbearer`);
    }
  });

const kafka = z.strictObject({
  brokers: oneOrMore(matching(/^[^\s,/@]+:\d{1,5}( *, *[^\s,/@]+:\d{1,5})*$/, 'host:port')).prefault([
    'localhost:9092',
  ]),
  ssl: z.union([flag, tls]).optional(),
  sasl: sasl.optional(),
  sessionTimeout: duration('100ms', '1h')
    .prefault('6s')
    .describe('How long a silent instance keeps its partitions.'),
});

const registry = z
  .strictObject({
    url: httpUrl.optional().describe('By default http://localhost:8081.'),
    username: secret.optional(),
    password: secret.optional(),
    token: secret.optional().describe('A bearer token, in place of username and password.'),
    schemaWait: duration('0s', '1d')
      .prefault('1m')
      .describe('How long a partition waits for a schema that the registry does not have.'),
  })
  .refine(
    (it) => (it.username === undefined) === (it.password === undefined),
    'needs both username and password',
  )
  .refine(
    (it) => it.username === undefined || it.token === undefined,
    'takes a username or a token, not both',
  );

const topics = z
  .strictObject({
    input: kafkaName.prefault('ticks.raw'),
    clean: kafkaName.prefault('ticks.clean'),
    features: kafkaName.prefault('ticks.features'),
    events: kafkaName.prefault('ticks.events'),
    rejected: kafkaName.prefault('ticks.rejected'),
    bars: kafkaName.prefault('ticks.bars').describe('Used only where there are bars.'),
    latest: kafkaName.optional().describe("A compacted topic for each symbol's newest features record."),
  })
  .superRefine((names, context) => {
    const roles = new Map<string, string>();
    for (const [role, topic] of Object.entries(names)) {
      // The name of the bars topic is checked only where there are bars.
      if (role === 'bars' || topic === undefined) continue;
      if (roles.has(topic)) context.addIssue(`uses ${topic} as both ${roles.get(topic)} and ${role}`);
      roles.set(topic, role);
    }
  });

const input = z.strictObject({
  format: choice(INPUT_FORMATS)
    .prefault('auto')
    .describe('Of the input topic. auto reads them all. Files go by their extension.'),
  partitioner: choice(['auto', 'murmur2', 'crc32'])
    .prefault('auto')
    .describe('How producers place a symbol. auto finds out from the records.'),
  repartition: flag.prefault('false').describe('For input that is not keyed by symbol.'),
  patience: duration('1ms', '1h')
    .prefault('1s')
    .describe('How long a silent partition holds back those it is merged with.'),
  when: expression.optional().describe('An expression. A record for which it is false is skipped.'),
  fields: byField(fieldSource)
    .prefault({})
    .describe('A column, a dotted path, columns joined by a space, or { expr }.'),
  columns: z.array(anyText).min(1, 'must not be empty').optional().describe('For a file with no header.'),
  constants: byField(anyText).prefault({}).describe('Fields that the input lacks.'),
  values: byField(z.record(z.string(), anyText))
    .prefault({})
    .describe("What the feed's own spellings stand for."),
  skip: z
    .record(z.string(), oneOrMore(anyText))
    .prefault({})
    .describe('Skips a record whose column has such a value.'),
  extra: z
    .record(z.string(), z.strictObject({ from: fieldSource.optional(), type: choice(['text', 'number']) }))
    .optional()
    .describe('More fields for a tick. from is written as in fields, and is by default the name.'),
  timeUnit: choice(TIME_UNITS).optional().describe('For a numeric time.'),
  timeZone: text.optional().describe('For a written time with no zone: UTC, Asia/Shanghai, +08:00.'),
  timeFormat: text.optional().describe("In Luxon's tokens, as in yyyyMMdd HHmmssSSS."),
  date: text.optional().describe("For times of day: 2023-11-14, or file for the date in a file's name."),
  encoding: text.optional().describe('Of files and plain JSON that are not UTF-8: gbk, shift_jis, utf-16le.'),
});

/** The keys of `input` without their defaults, which `input` gives. */
const inputOverrides = Object.fromEntries(
  Object.entries(input.shape).map(([key, setting]) => [key, setting.unwrap().optional()]),
) as unknown as { [Key in keyof typeof input.shape]: z.ZodOptional<(typeof input.shape)[Key]> };

const inputs = z
  .array(
    z.strictObject({ topic: kafkaName.optional().describe('By default topics.input.'), ...inputOverrides }),
  )
  .min(1, 'must not be empty')
  .max(MOST_INPUTS, `must have at most ${MOST_INPUTS} entries`);

const dedup = z.strictObject({
  horizon: duration('1us', LONGEST_DURATION, 'forever')
    .optional()
    .describe(
      'How long an id is remembered, in event time. By default 1h, or the longest window if that is longer.',
    ),
  key: oneOrMore(text).optional().describe('Fields that stand for event_id in the identity.'),
  memory: memory.prefault('256MB').describe('For ids. The rest of them stay on disk.'),
  filter: choice(['bloom', 'cuckoo']).prefault('bloom'),
});

const http = z.strictObject({
  host: text.prefault('127.0.0.1'),
  port: integer(0, 65_535)
    .optional()
    .describe('By default 9464, or any free port if that is taken. 0 takes any.'),
  token: secret.optional().describe('Needed for any host but loopback, and to publish ticks.'),
  advertise: httpUrl.optional().describe('Where the other instances reach this one.'),
});

export const configSchema = z.strictObject({
  app: kafkaName.prefault('ticksieve').describe('The consumer group, and the prefix of internal names.'),
  instanceId: kafkaName.optional().describe('Static group membership. Unique to each instance.'),
  workers: integer(1, 64).prefault('1').describe('Threads that process partitions.'),
  standbys: integer(0, 16).prefault('0').describe("Warm copies of each partition's state."),
  kafka: kafka.prefault({}),
  registry: registry.prefault({}),
  topics: topics.prefault({}),
  state: z
    .strictObject({
      dir: text.prefault('./state'),
      memory: memory.prefault('256MB').describe('For windows and symbols. The rest stay on disk.'),
      retire: duration('1ms', '3650d', 'off')
        .prefault('30d')
        .describe(
          'In run, a symbol with no tick for this long gives up its state. It waits at least dedup.horizon.',
        ),
    })
    .prefault({}),
  http: http.prefault({}),
  log: z
    .strictObject({ level: choice(['debug', 'info', 'warn', 'error', 'silent']).prefault('info') })
    .prefault({}),
  input: input.prefault({}),
  inputs: inputs.optional().describe('Several topics, each with the keys of input in which it differs.'),
  output: z
    .strictObject({
      format: choice(['auto', 'avro', 'json'])
        .prefault('auto')
        .describe('auto is Avro where there is a registry, and otherwise JSON.'),
      clean: choice(['auto', 'tick'])
        .prefault('auto')
        .describe("tick writes standard ticks. auto keeps the input's bytes unless the inputs differ."),
      compression: choice(['none', 'gzip', 'snappy', 'lz4', 'zstd']).prefault('none'),
      carry: z
        .union([text.transform((name) => [name]), z.array(text)])
        .prefault([])
        .describe('Fields of the tick to add to its features record.'),
    })
    .prefault({}),
  emit: choice(['all', 'latest'])
    .prefault('all')
    .describe("latest writes only each symbol's newest features in a commit."),
  commit: z
    .strictObject({
      every: duration('1ms', '1m').prefault('100ms'),
      minInterval: duration('0s', '1m').prefault('12ms').describe('The least time between commits.'),
      perPartition: flag.prefault('false').describe('Gives each partition a transaction of its own.'),
    })
    .prefault({}),
  time: z.strictObject({ maxFuture: duration('0s', LONGEST_DURATION).prefault('5s') }).prefault({}),
  sequence: z
    .strictObject({
      grace: duration('0s', LONGEST_DURATION).prefault('1s'),
      window: integer(1, 1_000_000_000).prefault('4096'),
    })
    .prefault({}),
  idle: z.strictObject({ every: duration('1ms', '1d', 'off').prefault('1s') }).prefault({}),
  dedup: dedup.prefault({}),
  features: z.array(featureSchema).optional().describe('An empty list de-duplicates only.'),
  alerts: z.array(alertSchema).prefault([]),
  bars: z.array(barSchema).prefault([]),
  quotes: z
    .strictObject({
      merge: choice(QUOTE_MERGES)
        .prefault('latest')
        .describe(
          'latest takes a quote whole, sides takes each side apart, and best the best of the sources.',
        ),
      maxAge: duration('0s', LONGEST_DURATION)
        .prefault('1m')
        .describe('How long a quote counts for best, and how late a tick still finds its quote.'),
    })
    .prefault({}),
});

/** The file's settings with their defaults. Durations are microseconds and sizes are bytes. */
export type ConfigFile = z.output<typeof configSchema>;
