import { SieveError } from '@ticksieve/engine';
import type { Partitioner } from './partitioners';
import type { TopicPartition } from './ports/probe';
import type { Difference } from './state/identity-comparison';

// The reasons for which an instance stops rather than give wrong results. Each names the way out.

const START_AGAIN = 'forgets every tick, so the input that is read again is emitted again.';
const RESET = `Run \`ticksieve reset --keep-state\`, which goes on without emitting a tick twice. A plain \`ticksieve reset\`, like another \`app\` name, ${START_AGAIN}`;
/** The advice for a refusal in which the state itself does not fit, so that it cannot be kept. */
const RESET_WITHOUT_STATE = `\`--keep-state\` cannot help here. \`ticksieve reset\`, like another \`app\` name, ${START_AGAIN} Its \`--to\` sets where that begins.`;

function refusal(code: string, message: string): SieveError {
  return new SieveError('fatal', code, message);
}

function nameOf({ topic, partition }: TopicPartition): string {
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

/** `source` is the topic that the tasks with state read. */
export function sourceCountChanged(
  { repartition }: { readonly repartition: boolean },
  was: number,
  source: { readonly name: string; readonly partitions: number },
): SieveError {
  const fix = repartition
    ? 'Delete it, and run `ticksieve reset --keep-state`, which goes on without emitting a tick twice.'
    : 'Set input.repartition: true and start again. That keeps all state, and emits nothing twice.';
  return refusal(
    'partition_count_changed',
    `The partition count of ${source.name} has changed from ${was} to ${source.partitions}, so symbols no longer ` +
      `arrive where their state is. ${fix}`,
  );
}

export function repartitionEnded(): SieveError {
  return refusal(
    'setting_changed',
    'input.repartition has been on for this app, and its ticks may be on their way through the internal topic. ' +
      'Set input.repartition: true again.',
  );
}

export function topicRecreated(topic: string): SieveError {
  return refusal(
    'topic_recreated',
    `The topic ${topic} was deleted or re-created, so the stored offsets no longer apply. ${RESET}`,
  );
}

export function stateDeleted(topic: string): SieveError {
  return refusal(
    'topic_recreated',
    `The topic ${topic} was deleted or re-created, and the state with it. ${RESET_WITHOUT_STATE}`,
  );
}

export function inputLost(place: TopicPartition, offset: number, start: number, end: number): SieveError {
  return offset > end
    ? refusal(
        'input_truncated',
        `${nameOf(place)} ends at offset ${end}, but was read up to ${offset}: the brokers have lost records. ${RESET}`,
      )
    : refusal(
        'input_lost',
        `Retention removed offsets ${offset} to ${start - 1} of ${nameOf(place)} while they were still needed. ` +
          `Raise its retention.ms. ${RESET}`,
      );
}

export function offsetsReset(place: TopicPartition, offset: number): SieveError {
  return refusal(
    'offsets_reset',
    `The group's offset for ${nameOf(place)} was reset to ${offset} from outside, so no state matches it. ${RESET}`,
  );
}

export function offsetsMissing(place: TopicPartition): SieveError {
  return refusal(
    'offsets_missing',
    `There is state for ${nameOf(place)}, but the group's offset was deleted or has expired. ${RESET}`,
  );
}

export function stateLost(stateTopic: string, partition: number, fault: string): SieveError {
  return refusal(
    'state_lost',
    `Partition ${partition} cannot be restored from ${stateTopic}: ${fault}. ${RESET_WITHOUT_STATE}`,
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
      `Put it back, or give up the state. ${RESET_WITHOUT_STATE}`,
  );
}

export function identityChanged({ part, was = 'none', now }: Difference): SieveError {
  const renamed =
    now === undefined ? ' If the feed is renaming that field, start once its first new record has come.' : '';
  return new SieveError(
    'usage',
    'setting_changed',
    `The input mapping changes the ${part} of recent ticks, for one from ${was} to ${now ?? 'none'}, which would let their ` +
      `duplicates through.${renamed} Put the mapping back, or give up the state. ${RESET_WITHOUT_STATE}`,
  );
}

export function cannotKeepState(place: TopicPartition, fault: string): SieveError {
  return refusal(
    'state_incomplete',
    `Nothing was reset. The state of ${nameOf(place)} cannot be kept whole: ${fault}. ${RESET_WITHOUT_STATE}`,
  );
}

/**
 * The message does not suggest the other partitioner, because with mixed producers that would end in the same
 * refusal.
 */
export function misrouted(
  place: TopicPartition,
  { partitioner, choice }: { readonly partitioner: Partitioner; readonly choice?: unknown },
): SieveError {
  const rule = choice ? `${partitioner}, which this app has chosen` : `input.partitioner: ${partitioner}`;
  const orChoose = choice
    ? ''
    : ' An app that has accepted no tick yet can set input.partitioner: auto instead.';
  return refusal(
    'misrouted',
    `Most recent records of ${nameOf(place)} are not on their symbol's partition under ${rule}. They were not ` +
      `committed. Set input.repartition: true, which takes any keying and keeps all state.${orChoose}`,
  );
}

export function appRunning(app: string): SieveError {
  return refusal('app_running', `Instances of ${app} are running. Stop them all, then try again.`);
}
