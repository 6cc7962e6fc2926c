import { API_KEYS, Decoder, Encoder } from '../kafkajs';

export interface Request<T> {
  /** The name that kafkajs has for the API. */
  readonly api: string;
  readonly version: number;
  /** These buffers are sent without a copy, so they must not change until the request has settled. */
  readonly body: readonly Uint8Array[];
  /** The payload is valid only until this returns. */
  readonly decode: (payload: Buffer) => T | Promise<T>;
  readonly timeoutMs?: number;
}

/** An empty set of tagged fields, which ends each structure in a flexible version. */
export const NO_TAGS = 0;

/** The size and the header that go before the body. */
export function frameRequest(request: Request<unknown>, correlationId: number, clientId: string): Buffer {
  const header = new Encoder()
    .writeInt32(0)
    .writeInt16(API_KEYS[request.api])
    .writeInt16(request.version)
    .writeInt32(correlationId)
    .writeString(clientId).buffer;
  header.writeInt32BE(request.body.reduce((size, part) => size + part.length, header.length - 4));
  return header;
}

/** kafkajs's own `readTaggedFields` takes each size for one less than it is. */
export function skipTags(from: Decoder): void {
  for (let tags = from.readUVarInt(); tags > 0; tags--) {
    from.readUVarInt();
    from.forward(from.readUVarInt());
  }
}

export function readStructures<T>(from: Decoder, read: () => T): T[] {
  const readWithTags = (): T => {
    const structure = read();
    skipTags(from);
    return structure;
  };
  return from.readUVarIntArray(readWithTags) ?? [];
}

/**
 * Builds a request in Kafka's flexible format. It handles the tagged fields of both headers and of the body, and
 * skips the response's throttle time.
 */
export function flexibleRequest<T>(
  api: string,
  version: number,
  write: (to: Encoder) => void,
  read: (from: Decoder) => T,
): Request<T> {
  const to = new Encoder().writeInt8(NO_TAGS);
  write(to);
  const decode = (payload: Buffer): T => {
    const from = new Decoder(payload);
    skipTags(from);
    from.readInt32();
    return read(from);
  };
  return { api, version, body: [to.writeInt8(NO_TAGS).buffer], decode };
}

export function byTopic<T extends { readonly topic: string }>(items: Iterable<T>): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const group = groups.get(item.topic);
    if (group) group.push(item);
    else groups.set(item.topic, [item]);
  }
  return groups;
}

/** Names a partition in a map. No topic has a colon. */
export function partitionKey(topic: string, partition: number): string {
  return `${topic}:${partition}`;
}
