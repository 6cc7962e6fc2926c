import { Decoder, Encoder } from '../kafkajs';
import { byTopic, NO_TAGS, partitionKey, readStructures, type Request, skipTags } from './request';

const ALL_REPLICAS = -1;

export interface OutgoingBatch {
  readonly topic: string;
  readonly partition: number;
  readonly bytes: Uint8Array;
}

interface ProduceResponse {
  /** Each partition's error code, under its `partitionKey`. */
  readonly codes: ReadonlyMap<string, number>;
  /** For how long the broker will now ignore the connection. */
  readonly throttleMs: number;
}

function readResponse(payload: Buffer): ProduceResponse {
  const from = new Decoder(payload);
  const codes = new Map<string, number>();
  from.readArray(() => {
    const topic = from.readString();
    from.readArray(() => {
      codes.set(partitionKey(topic, from.readInt32()), from.readInt16());
      from.forward(24); // base offset, append time, log start
    });
  });
  return { codes, throttleMs: from.readInt32() };
}

/** Builds a produce request with at most one batch for each partition. The batches are not copied. */
export function produceRequest(
  transactionalId: string | null,
  batches: readonly OutgoingBatch[],
  timeoutMs: number,
): Request<ProduceResponse> {
  const topics = byTopic(batches);
  const to = new Encoder().writeString(transactionalId).writeInt16(ALL_REPLICAS).writeInt32(timeoutMs);
  to.writeInt32(topics.size);
  const body: Uint8Array[] = [];
  let taken = 0;
  for (const [topic, partitions] of topics) {
    to.writeString(topic).writeInt32(partitions.length);
    for (const { partition, bytes } of partitions) {
      const written = to.writeInt32(partition).writeInt32(bytes.length).buffer;
      body.push(written.subarray(taken), bytes);
      taken = written.length;
    }
  }
  return { api: 'Produce', version: 7, body, decode: readResponse };
}

function readAddingResponse(payload: Buffer): ProduceResponse {
  const from = new Decoder(payload);
  const codes = new Map<string, number>();
  skipTags(from);
  readStructures(from, () => {
    const topic = from.readUVarIntString() ?? '';
    readStructures(from, () => {
      codes.set(partitionKey(topic, from.readInt32()), from.readInt16());
      from.forward(24); // base offset, append time, log start
      readStructures(from, () => [from.readInt32(), from.readUVarIntString()]); // the records at fault
      from.readUVarIntString(); // error message
    });
  });
  return { codes, throttleMs: from.readInt32() };
}

/** Builds the produce request of transaction version 2, in which the leader adds the partitions to the transaction. */
export function addingProduceRequest(
  transactionalId: string | null,
  batches: readonly OutgoingBatch[],
  timeoutMs: number,
): Request<ProduceResponse> {
  const topics = byTopic(batches);
  const to = new Encoder().writeInt8(NO_TAGS).writeUVarIntString(transactionalId);
  to.writeInt16(ALL_REPLICAS).writeInt32(timeoutMs);
  to.writeUVarInt(topics.size + 1);
  const body: Uint8Array[] = [];
  let taken = 0;
  for (const [topic, partitions] of topics) {
    to.writeUVarIntString(topic).writeUVarInt(partitions.length + 1);
    for (const { partition, bytes } of partitions) {
      const written = to.writeInt32(partition).writeUVarInt(bytes.length + 1).buffer;
      body.push(written.subarray(taken), bytes);
      taken = written.length;
      to.writeInt8(NO_TAGS);
    }
    to.writeInt8(NO_TAGS);
  }
  body.push(to.writeInt8(NO_TAGS).buffer.subarray(taken));
  return { api: 'Produce', version: 12, body, decode: readAddingResponse };
}
