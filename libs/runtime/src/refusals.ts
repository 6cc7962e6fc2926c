import { SieveError } from '@ticksieve/engine';
import type { Partitioner } from './partitioners';
import type { Place } from './ports/probe';

// The reasons for which an instance stops rather than give wrong results. Each names the way out.

const START_AGAIN = 'Run `ticksieve reset` to start again, or choose another `app` name.';

function refusal(code: string, message: string): SieveError {
  return new SieveError('fatal', code, message);
}

function nameOf({ topic, partition }: Place): string {
  return `${topic} partition ${partition}`;
}

export function inputMissing(topic: string): SieveError {
  return refusal('input_missing', `The input topic ${topic} does not exist. Create it, or set topics.input.`);
}

export function topicUnfit(topic: string, fault: string, fix: string): SieveError {
  return refusal('topic_unfit', `The topic ${topic} ${fault}. ${fix}`);
}

export function outputDeleted(topic: string): SieveError {
  return refusal(
    'output_deleted',
    `The output topic ${topic} was deleted or re-created, and the records in it are gone. Start again to go on ` +
      'from the last commit: a missing topic is created, and what was committed is not written again.',
  );
}

export function partitionCountChanged(
  topic: string,
  was: number,
  now: number,
  stateTopic: string,
): SieveError {
  return refusal(
    'partition_count_changed',
    `The partition count of ${topic} has changed from ${was} to ${now}, so symbols no longer arrive where ` +
      `their state is. Choose another \`app\` name with new output topics, or delete ${stateTopic}, give the ` +
      `output topics ${now} partitions and run \`ticksieve reset\`. With input.repartition: true the count may change freely.`,
  );
}

export function topicRecreated(topic: string): SieveError {
  return refusal(
    'topic_recreated',
    `The topic ${topic} was deleted or re-created, so the stored offsets no longer apply. ${START_AGAIN}`,
  );
}

export function inputLost(place: Place, offset: number, start: number, end: number): SieveError {
  return offset > end
    ? refusal(
        'input_truncated',
        `${nameOf(place)} ends at offset ${end}, but was read up to ${offset}: the brokers have lost records. ${START_AGAIN}`,
      )
    : refusal(
        'input_lost',
        `Retention removed offsets ${offset} to ${start - 1} of ${nameOf(place)} while they were still needed. ` +
          'Raise its retention.ms, and run `ticksieve reset` to go on from what is left.',
      );
}

export function offsetsReset(place: Place, offset: number): SieveError {
  return refusal(
    'offsets_reset',
    `The group's offset for ${nameOf(place)} was reset to ${offset} from outside, so no state matches it. ${START_AGAIN}`,
  );
}

export function offsetsMissing(place: Place): SieveError {
  return refusal(
    'offsets_missing',
    `There is state for ${nameOf(place)}, but the group's offset was deleted or has expired. ${START_AGAIN}`,
  );
}

export function stateLost(stateTopic: string, partition: number, fault: string): SieveError {
  return refusal(
    'state_lost',
    `Partition ${partition} cannot be restored from ${stateTopic}: ${fault}. ${START_AGAIN}`,
  );
}

export function newerFormat(what: string, version: number): SieveError {
  return refusal(
    'newer_format',
    `${what} has format ${version}, from a newer ticksieve. Upgrade this instance.`,
  );
}

export function settingChanged(name: string): SieveError {
  return new SieveError(
    'usage',
    'setting_changed',
    `${name} differs from what the stored state was built with, and the change would let duplicates through. ` +
      `Put it back. Or, to keep the change: ${START_AGAIN.replace('Run', 'run')}`,
  );
}

export function misrouted(
  place: Place,
  partitioner: Partitioner,
  fitting: Partitioner | undefined,
): SieveError {
  const fix = fitting
    ? `They fit ${fitting}: set input.partitioner: ${fitting}.`
    : "Set input.partitioner to the producers' own (murmur2 or crc32), or, if they do not key by symbol, " +
      'set input.repartition: true.';
  return refusal(
    'misrouted',
    `Most recent records of ${nameOf(place)} are not on their symbol's partition under input.partitioner: ` +
      `${partitioner}. They were not committed. ${fix}`,
  );
}

export function appRunning(app: string): SieveError {
  return refusal('app_running', `Instances of ${app} are running. Stop them all, then try again.`);
}
