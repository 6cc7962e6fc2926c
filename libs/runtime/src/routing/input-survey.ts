import { validateTicks, Verdict, type SieveError } from '@ticksieve/engine';
import { ignoreRetry, type Scope } from '../flow/scope';
import { recordNumbers, recordsBegun } from '../lists/record-numbers';
import type { Log } from '../ports/log';
import type { TopicPartition } from '../ports/probe';
import type { RecordColumns } from '../ports/records';
import { inputLost, misrouted } from '../refusals';
import type { RuntimePorts, RuntimeSettings } from '../settings';
import { committedMetadata } from '../task/offset-metadata';
import { stopsOn } from '../task/route-watch';
import { partitionsOf, type Topic } from '../topology';
import { sampleInputs, type Sampled } from './input-sample';
import { combine, homeOf, routeOf, type Route } from './route';

interface Rejected extends TopicPartition {
  readonly offset: number;
  readonly detail: string;
}

/** What a sample of one input topic's unread records holds. */
export interface TopicSurvey {
  readonly topic: string;
  records: number;
  /** The number of ticks, which exceeds that of records if they hold lists. The other counts are counts of ticks. */
  ticks: number;
  skipped: number;
  readonly invalid: Rejected[];
  misrouted: number;
  /** The route that this topic's records would lead to by themselves. */
  route: Route;
  /** The errors with which `run` would stop. */
  readonly stops: SieveError[];
}

/** A partition's records so far, and the numbers of the misrouted ones. */
interface History {
  seen: number;
  /** The offset of the latest record. */
  offset?: number;
  readonly strays: number[];
}

/**
 * Reads a sample of the inputs as `run` would under these resolved settings, and writes nothing. It throws where the
 * decoder stops. `each` sees every batch of records.
 */
export async function surveyInput(
  scope: Scope,
  { log, decoder }: { readonly log: Log; readonly decoder: RuntimePorts['decoder'] },
  settings: RuntimeSettings,
  inputs: readonly Topic[],
  each: (topic: string, records: RecordColumns) => void,
): Promise<TopicSurvey[]> {
  const surveys = inputs.map(({ name: topic }): TopicSurvey => {
    return {
      topic,
      records: 0,
      ticks: 0,
      skipped: 0,
      invalid: [],
      misrouted: 0,
      route: 'undecided',
      stops: [],
    };
  });
  const histories = await Promise.all(
    inputs.map((topic, index) =>
      Promise.all(partitionsOf(topic).map((place) => resume(log, settings.app, place, surveys[index]))),
    ),
  );
  await sampleInputs(scope, log, settings, await decoder(settings.mapping), (sampled) => {
    const { topic, partition } = sampled.place;
    const index = inputs.findIndex(({ name }) => name === topic);
    each(topic, sampled.records);
    add(surveys[index], (histories[index][partition] ??= { seen: 0, strays: [] }), sampled, settings);
  });
  for (const [index, { topic, stops, misrouted: strays }] of surveys.entries()) {
    const partition = strays > 0 ? stopsOn(histories[index]).at(0) : undefined;
    if (partition !== undefined) stops.push(misrouted({ topic, partition }, settings));
  }
  return surveys;
}

async function resume(
  log: Log,
  app: string,
  place: TopicPartition,
  { stops }: TopicSurvey,
): Promise<History> {
  const committed = await committedMetadata(log, app, place).catch(ignoreRetry);
  if (!committed) return { seen: 0, strays: [] };
  const { offset, routes: { seen, strays } = { seen: 0, strays: [] } } = committed;
  const { start, end } = await log.bounds(place.topic, place.partition);
  if (offset < start || offset > end) stops.push(inputLost(place, offset, start, end));
  return { seen, strays: strays.map((back) => seen - back) };
}

function add(
  survey: TopicSurvey,
  history: History,
  { place, partitions, records, batch }: Sampled,
  { partitioner, repartition }: RuntimeSettings,
): void {
  validateTicks(batch);
  survey.ticks += batch.count;
  survey.route = combine(survey.route, routeOf(batch, place.partition, partitions));
  const strays: number[] = [];
  for (let row = 0; row < batch.count; row++) {
    if (records.offset[row] !== history.offset) survey.records++;
    history.offset = records.offset[row];
    if (batch.verdict[row] === Verdict.Skipped) survey.skipped++;
    else if (batch.verdict[row] !== Verdict.Pending) {
      const detail = batch.details.get(row) ?? 'not a tick';
      survey.invalid.push({ ...place, offset: records.offset[row], detail });
    } else if (!repartition && homeOf(batch, row, partitioner, partitions) !== place.partition) {
      survey.misrouted++;
      strays.push(row);
    }
  }
  history.strays.push(...recordNumbers(records, strays).map((number) => history.seen + number));
  history.seen += recordsBegun(records);
}
