import type { Decoder, Encoder } from '../kafkajs';
import { flexibleRequest, NO_TAGS, readStructures, type Request } from './request';

const TOPIC_ID_BYTES = 16;

export interface TopicMetadata {
  readonly errorCode: number;
  readonly id: string;
  /** By partition number. The leader is -1 where there is none. */
  readonly partitions: readonly { readonly index: number; readonly leader: number; readonly epoch: number }[];
}

export interface Metadata {
  /** Addresses by node id. */
  readonly brokers: ReadonlyMap<number, string>;
  /** The controller's node id. With KRaft it names any broker, which forwards requests to the controller. */
  readonly controller: number;
  readonly topics: readonly TopicMetadata[];
}

function readTopic(from: Decoder): TopicMetadata {
  const errorCode = from.readInt16();
  from.readUVarIntString();
  const id = from.readBytes(TOPIC_ID_BYTES)?.toString('base64url') ?? '';
  from.readInt8(); // is internal
  const partitions = readStructures(from, () => {
    from.readInt16(); // an error here only repeats that there is no leader
    const partition = { index: from.readInt32(), leader: from.readInt32(), epoch: from.readInt32() };
    for (let replicaLists = 3; replicaLists > 0; replicaLists--)
      from.readUVarIntArray(() => from.readInt32());
    return partition;
  });
  from.readInt32(); // authorised operations
  return { errorCode, id, partitions: partitions.sort((a, b) => a.index - b.index) };
}

/** Version 10 is the first with topic ids. It never creates a topic. */
export function metadataRequest(topics: readonly string[]): Request<Metadata> {
  const write = (to: Encoder): void => {
    to.writeUVarInt(topics.length + 1);
    for (const topic of topics)
      to.writeBuffer(Buffer.alloc(TOPIC_ID_BYTES)).writeUVarIntString(topic).writeInt8(NO_TAGS);
    to.writeInt8(0).writeInt8(0).writeInt8(0); // no creation, and neither list of authorised operations
  };
  return flexibleRequest('Metadata', 10, write, (from) => {
    const brokers = readStructures(from, (): [number, string] => {
      const [id, host, port] = [from.readInt32(), from.readUVarIntString(), from.readInt32()];
      from.readUVarIntString(); // rack
      return [id, `${host}:${port}`];
    });
    from.readUVarIntString(); // cluster id
    const controller = from.readInt32();
    return { brokers: new Map(brokers), controller, topics: readStructures(from, () => readTopic(from)) };
  });
}
