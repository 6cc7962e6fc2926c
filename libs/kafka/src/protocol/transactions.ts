/** The transaction requests, in the versions that exactly-once needs and kafkajs lacks. */
import type { Generation, GroupOffset } from '@ticksieve/runtime';
import type { Decoder, Encoder } from '../kafkajs';
import { byTopic, flexibleRequest, NO_TAGS, readStructures, type Request } from './request';

const NO_LEADER_EPOCH = -1;

export interface ProducerIdentity {
  readonly transactionalId: string | null;
  readonly producerId: number;
  readonly producerEpoch: number;
}

/**
 * In version 2 of Kafka's transaction protocol, the broker that receives records or offsets adds them to the
 * transaction, and every transaction ends with a new producer epoch.
 */
export type TransactionVersion = 1 | 2;

interface IdentityResponse {
  readonly errorCode: number;
  readonly identity: ProducerIdentity;
}

export const NEW_PRODUCER = { producerId: -1, producerEpoch: -1 };

function readIdentity(from: Decoder, transactionalId: string | null): IdentityResponse {
  return {
    errorCode: from.readInt16(),
    identity: { transactionalId, producerId: Number(from.readInt64()), producerEpoch: from.readInt16() },
  };
}

/**
 * Without a present epoch, this request fences whoever holds the transactional id. With one, it asks for the next
 * epoch, and fails if the caller has been fenced.
 */
export function initProducerIdRequest(
  present: ProducerIdentity,
  timeoutMs: number,
): Request<IdentityResponse> {
  const { transactionalId, producerId, producerEpoch } = present;
  return flexibleRequest(
    'InitProducerId',
    3,
    (to) =>
      to
        .writeUVarIntString(transactionalId)
        .writeInt32(timeoutMs)
        .writeInt64(producerId)
        .writeInt16(producerEpoch),
    (from) => readIdentity(from, transactionalId),
  );
}

/** Ends a transaction of version 2. The answer has the next epoch, or a new producer id once the epochs are used up. */
export function endTxnRequest(present: ProducerIdentity, commit: boolean): Request<IdentityResponse> {
  const { transactionalId, producerId, producerEpoch } = present;
  return flexibleRequest(
    'EndTxn',
    5,
    (to) =>
      to
        .writeUVarIntString(transactionalId)
        .writeInt64(producerId)
        .writeInt16(producerEpoch)
        .writeInt8(Number(commit)),
    (from) => readIdentity(from, transactionalId),
  );
}

/** Carries the generation, so that the coordinator refuses a member that has lost its place. Gives each partition's error code. */
export function txnOffsetCommitRequest(
  producer: ProducerIdentity,
  member: Generation,
  offsets: readonly GroupOffset[],
  version: TransactionVersion,
): Request<number[]> {
  const write = (to: Encoder): void => {
    const topics = byTopic(offsets);
    to.writeUVarIntString(producer.transactionalId).writeUVarIntString(member.group);
    to.writeInt64(producer.producerId).writeInt16(producer.producerEpoch).writeInt32(member.generation);
    to.writeUVarIntString(member.memberId).writeUVarIntString(member.instanceId || null);
    to.writeUVarInt(topics.size + 1);
    for (const [topic, partitions] of topics) {
      to.writeUVarIntString(topic).writeUVarInt(partitions.length + 1);
      for (const { partition, offset, metadata } of partitions) {
        to.writeInt32(partition).writeInt64(offset).writeInt32(NO_LEADER_EPOCH);
        to.writeUVarIntString(metadata).writeInt8(NO_TAGS);
      }
      to.writeInt8(NO_TAGS);
    }
  };
  return flexibleRequest('TxnOffsetCommit', version === 2 ? 5 : 3, write, (from) =>
    readStructures(from, () => {
      from.readUVarIntString();
      return readStructures(from, () => {
        from.readInt32();
        return from.readInt16();
      });
    }).flat(),
  );
}

/**
 * Asks for the group's stable offset, which is -1 if there is none. While a transaction has an offset pending, the
 * answer is an error rather than the old offset.
 */
export function offsetFetchRequest(
  group: string,
  topic: string,
  partition: number,
): Request<{ errorCode: number; offset: number; metadata: string }> {
  const write = (to: Encoder): void => {
    const oneItem = 2;
    const requireStable = 1;
    to.writeUVarIntString(group).writeUVarInt(oneItem).writeUVarIntString(topic);
    to.writeUVarInt(oneItem).writeInt32(partition).writeInt8(NO_TAGS).writeInt8(requireStable);
  };
  return flexibleRequest('OffsetFetch', 7, write, (from) => {
    const [found = { errorCode: 0, offset: -1, metadata: '' }] = readStructures(from, () => {
      from.readUVarIntString();
      return readStructures(from, () => {
        from.readInt32();
        const offset = Number(from.readInt64());
        from.readInt32(); // leader epoch
        return { offset, metadata: from.readUVarIntString() ?? '', errorCode: from.readInt16() };
      });
    }).flat();
    return { ...found, errorCode: from.readInt16() || found.errorCode };
  });
}
