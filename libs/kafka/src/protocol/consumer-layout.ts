/** Version 0 of the layouts that Kafka's consumers put inside the group protocol. */
import type { Assignment } from '@ticksieve/runtime';
import { Decoder, Encoder } from '../kafkajs';
import { byTopic } from './request';

const VERSION = 0;

function readUserData(from: Decoder): Uint8Array {
  return new Uint8Array(from.readBytes() ?? []);
}

export function encodeSubscription(topics: readonly string[], userData: Uint8Array): Buffer {
  const to = new Encoder().writeInt16(VERSION).writeInt32(topics.length);
  for (const topic of topics) to.writeString(topic);
  return to.writeBytes(Buffer.from(userData)).buffer;
}

export function userDataOfSubscription(bytes: Buffer): Uint8Array {
  const from = new Decoder(bytes);
  from.readInt16();
  from.readArray(() => from.readString());
  return readUserData(from);
}

export function encodeAssignment({ partitions, userData }: Assignment): Buffer {
  const topics = byTopic(partitions);
  const to = new Encoder().writeInt16(VERSION).writeInt32(topics.size);
  for (const [topic, owned] of topics) {
    to.writeString(topic).writeInt32(owned.length);
    for (const { partition } of owned) to.writeInt32(partition);
  }
  return to.writeBytes(Buffer.from(userData)).buffer;
}

/** A member that the leader left out gets no bytes. */
export function decodeAssignment(bytes: Buffer): Assignment {
  if (bytes.length === 0) return { partitions: [], userData: new Uint8Array(0) };
  const from = new Decoder(bytes);
  from.readInt16();
  const topics = from.readArray(() => {
    const topic = from.readString();
    return from.readArray(() => ({ topic, partition: from.readInt32() }));
  });
  return { partitions: topics.flat(), userData: readUserData(from) };
}
