import { type Remedy, SieveError } from '@ticksieve/engine';
import { ERROR_CODES } from './kafkajs';

/** The broker's error codes that have a meaning of their own here. */
export const Code = {
  None: 0,
  OffsetOutOfRange: 1,
  UnknownTopic: 3,
  LeaderNotAvailable: 5,
  NotLeader: 6,
  BatchTooLarge: 10,
  CoordinatorLoading: 14,
  CoordinatorNotAvailable: 15,
  NotCoordinator: 16,
  BatchLargerThanSegment: 18,
  IllegalGeneration: 22,
  UnknownMember: 25,
  RebalanceInProgress: 27,
  TopicExists: 36,
  InvalidConfig: 40,
  NotController: 41,
  InvalidRequest: 42,
  PolicyViolation: 44,
  OutOfOrderSequence: 45,
  DuplicateSequence: 46,
  ConcurrentTransactions: 51,
  NotAttempted: 55,
  UnknownGroup: 69,
  MemberIdRequired: 79,
  FencedInstance: 82,
  UnstableOffsets: 88,
} as const;

type Meaning = readonly [remedy: Remedy, code: string, advice: string];

const FENCED: Meaning = [
  'fenced',
  'producer_fenced',
  'Another producer has taken over, or this one was silent for too long.',
];
const DENIED: Meaning = ['fatal', 'kafka_not_authorized', 'Grant this user the ACL for it.'];
const TOO_LARGE: Meaning = ['fatal', 'record_too_large', "Raise the topic's max.message.bytes."];

const MEANINGS: Readonly<Record<number, Meaning>> = {
  10: TOO_LARGE,
  18: TOO_LARGE,
  23: ['fatal', 'group_in_use', 'Another kind of consumer uses this group. Set app to another name.'],
  26: [
    'fatal',
    'session_timeout_refused',
    "Set a session timeout within the broker's group.min.session.timeout.ms and group.max.session.timeout.ms.",
  ],
  29: DENIED,
  30: DENIED,
  31: DENIED,
  32: [
    'fatal',
    'timestamp_refused',
    "Check this machine's clock, and the topic's message.timestamp settings.",
  ],
  38: ['fatal', 'replication_refused', 'Start more brokers, or ask for fewer replicas.'],
  45: FENCED,
  47: FENCED,
  48: FENCED,
  49: FENCED,
  50: ['fatal', 'transaction_timeout_refused', "Raise the broker's transaction.max.timeout.ms."],
  53: DENIED,
  59: FENCED,
  82: ['fatal', 'instance_fenced', 'Another process has the same instanceId. Give each its own.'],
  90: FENCED,
  120: FENCED,
};

/** The names of newer error codes, since kafkajs knows only those up to 88. */
const NEWER_NAMES: Readonly<Record<number, string>> = {
  89: 'THROTTLING_QUOTA_EXCEEDED',
  90: 'PRODUCER_FENCED',
  100: 'UNKNOWN_TOPIC_ID',
  103: 'INCONSISTENT_TOPIC_ID',
  120: 'TRANSACTION_ABORTABLE',
};

/** These codes are worth a retry too, although kafkajs does not mark them as retriable. */
const ALSO_PASSING = new Set([-1, 8, 9, 27, 51, 55, 89, 100, 103]);

/** A healthy cluster gives these answers while a topic is being created, or a leader or coordinator is moving. */
const ROUTINE = new Set<number | undefined>([
  Code.UnknownTopic,
  Code.LeaderNotAvailable,
  Code.NotLeader,
  Code.CoordinatorLoading,
  Code.CoordinatorNotAvailable,
  Code.NotCoordinator,
  Code.RebalanceInProgress,
  Code.NotController,
]);

/** Trouble that the adapter retries by itself. It never leaves the adapter, except as a cause. */
export class PassingError extends SieveError {
  /** Undefined where no answer came, so that the broker may or may not have acted. */
  readonly brokerCode: number | undefined;

  constructor(message: string, brokerCode?: number, options?: ErrorOptions) {
    super('retry', 'kafka_unavailable', message, options);
    this.brokerCode = brokerCode;
  }

  get routine(): boolean {
    return ROUTINE.has(this.brokerCode);
  }
}

/** `action` completes "Kafka refused to". */
export function brokerError(brokerCode: number, action: string, detail?: string | null): SieveError {
  const known = ERROR_CODES.find(({ code }) => code === brokerCode);
  const name = known?.type ?? NEWER_NAMES[brokerCode] ?? `error ${brokerCode}`;
  const refusal = `Kafka refused to ${action}: ${name}${detail ? ` (${detail})` : ''}.`;
  if (brokerCode in MEANINGS) {
    const [remedy, code, advice] = MEANINGS[brokerCode];
    return new SieveError(remedy, code, `${refusal} ${advice}`);
  }
  if (known?.retriable || ALSO_PASSING.has(brokerCode)) return new PassingError(refusal, brokerCode);
  return new SieveError('fatal', 'kafka_refused', `${refusal} ${known?.message ?? "See the broker's log"}.`);
}

export function check(brokerCode: number, action: string, detail?: string | null): void {
  if (brokerCode !== Code.None) throw brokerError(brokerCode, action, detail);
}

export function throttledError(timeoutMs: number): SieveError {
  return new SieveError(
    'retry',
    'produce_throttled',
    `Kafka's produce quota throttled a transaction beyond its time-out of ${timeoutMs / 1000} s. Nothing is lost: ` +
      "the work is done again in smaller transactions. Raise this client's producer_byte_rate, or set output.compression.",
  );
}

export function closedError(what: string): SieveError {
  return new SieveError('retry', 'kafka_closed', `The ${what} has been closed.`);
}
