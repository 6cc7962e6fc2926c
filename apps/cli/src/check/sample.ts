import { schemaFormatOf, SchemaIdReader, subjectOf, type Registry, type SchemaId } from '@ticksieve/codec';
import { SieveError } from '@ticksieve/engine';
import {
  Scope,
  surveyInput,
  type Start,
  type RecordColumns,
  type Route,
  type RuntimeSettings,
  type TopicSurvey,
} from '@ticksieve/runtime';
import type { Finding } from './finding';

const MOST_EXAMPLES = 3;
const MOST_SCHEMAS = 20;
const UNKNOWN = 'an unknown format';

const FITS: Readonly<Record<Route, string>> = {
  murmur2: 'they fit murmur2',
  crc32: 'they fit crc32',
  repartition: 'they fit neither murmur2 nor crc32',
  undecided: 'they do not tell murmur2 from crc32',
};

/** Reads a sample of each input topic as `run` would. */
export async function checkSample(start: Start, registry: Registry): Promise<Finding[]> {
  const { settings, ports, topology } = start;
  const seen = new Map(
    topology.inputs.map(({ name }) => [name, { plain: new Set<string>(), ids: new Set<SchemaId>() }]),
  );
  const ids = new SchemaIdReader();
  const noteFormats = (topic: string, records: RecordColumns): void => {
    for (let row = 0; row < records.count; row++) {
      const id = ids.idOf(records, row);
      if (id === undefined) seen.get(topic)?.plain.add(plainFormat(records, row));
      else seen.get(topic)?.ids.add(id);
    }
  };
  const describe = async (survey: TopicSurvey): Promise<Finding[]> => {
    const { plain = [], ids: named = [] } = seen.get(survey.topic) ?? {};
    const others = [...named].slice(0, MOST_SCHEMAS).map((id) => schemaFormat(registry, survey.topic, id));
    return describeTopic(survey, [...new Set([...plain, ...(await Promise.all(others))])].sort());
  };
  try {
    const surveys = await surveyInput(new Scope(ports.host), ports, settings, topology.inputs, noteFormats);
    return [
      ...(await Promise.all(surveys.map(describe))).flat(),
      { level: 'ok', text: describeRouting(settings) },
    ];
  } catch (error) {
    if (!(error instanceof SieveError)) throw error;
    // The decoder asks the registry a few times before it gives a schema up.
    return error.code === 'schema_awaited'
      ? checkSample(start, registry)
      : [{ level: 'problem', text: error.message }];
  }
}

/** An input that is read as JSON may have no registry. */
async function schemaFormat(registry: Registry, topic: string, id: SchemaId): Promise<string> {
  const stored = await registry.schema(id, subjectOf(topic)).catch(() => undefined);
  return (stored && schemaFormatOf(stored)?.name) ?? UNKNOWN;
}

function plainFormat({ bytes, valueAt, valueLength }: RecordColumns, row: number): string {
  const start = Buffer.from(
    bytes.buffer,
    bytes.byteOffset + valueAt[row],
    Math.min(Math.max(valueLength[row], 0), 64),
  );
  return /^\s*[[{]/.test(start.toString()) ? 'JSON' : UNKNOWN;
}

function describeTopic(survey: TopicSurvey, formats: readonly string[]): Finding[] {
  const { topic, records, ticks, skipped, invalid, misrouted, route } = survey;
  const stops = survey.stops.map(({ message }): Finding => ({ level: 'problem', text: message }));
  if (records === 0)
    return [{ level: 'note', text: `topic ${topic} has no unread records to sample` }, ...stops];
  const counts = Object.entries({
    skipped,
    'rejected as invalid': invalid.length,
    'rejected as misrouted': misrouted,
  });
  const examples = [...new Map(invalid.map((each) => [each.detail, each])).values()].slice(0, MOST_EXAMPLES);
  const notes = [
    ...counts.filter(([, count]) => count > 0).map(([fate, count]) => `${count} of them would be ${fate}`),
    ...(skipped === records ? ['none gives a tick. Check when, skip and any * path in input or inputs'] : []),
    ...examples.map(({ partition, offset, detail }) => `partition ${partition}, offset ${offset}: ${detail}`),
  ];
  return [
    {
      level: 'ok',
      text: `sampled ${records} records of ${topic}${ticks > records ? ` with ${ticks} ticks` : ''}, in ${formats.join(' and ')}: ${FITS[route]}`,
    },
    ...notes.map((text): Finding => ({ level: 'note', text })),
    ...stops,
  ];
}

function describeRouting({ choice, partitioner, repartition }: RuntimeSettings): string {
  if (!choice)
    return repartition ? 'run will repartition, as configured' : `run will use ${partitioner}, as configured`;
  if (choice.route === 'undecided') return 'run will choose a partitioner once the records tell them apart';
  if (repartition) return choice.kept ? 'run will go on repartitioning' : 'run will repartition';
  return `run will ${choice.kept ? 'keep' : 'take'} ${partitioner}`;
}
