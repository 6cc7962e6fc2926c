import { Decoder, Encoder } from '../kafkajs';
import type { Request } from './request';

const CONSUMER = -1;
const READ_UNCOMMITTED = 0;
const READ_COMMITTED = 1;
const NO_SESSION_EPOCH = -1;

interface FetchPosition {
  readonly topic: string;
  readonly partition: number;
  readonly leaderEpoch: number;
  readonly offset: number;
  readonly maxBytes: number;
}

export interface AbortedTransaction {
  readonly producerId: number;
  readonly firstOffset: number;
}

export interface FetchedPartition {
  readonly topic: string;
  readonly partition: number;
  readonly errorCode: number;
  readonly stableEnd: number;
  readonly aborted: AbortedTransaction[];
  /** These bytes are valid only during the callback. The last batch may be incomplete. */
  readonly batches: Buffer;
}

function readPartition(from: Decoder, topic: string): FetchedPartition {
  const partition = from.readInt32();
  const errorCode = from.readInt16();
  from.forward(8); // high watermark
  const stableEnd = Number(from.readInt64());
  from.forward(8); // log start
  const aborted = from.readArray(() => ({
    producerId: Number(from.readInt64()),
    firstOffset: Number(from.readInt64()),
  }));
  from.forward(4); // preferred replica
  return { topic, partition, errorCode, stableEnd, aborted, batches: from.readBytes() ?? Buffer.alloc(0) };
}

/**
 * Builds a fetch, whose result is the error code of the whole request. The broker fills its response in the order of
 * the positions.
 */
export function fetchRequest(
  positions: readonly FetchPosition[],
  limits: { readonly waitMs: number; readonly maxBytes: number; readonly uncommitted: boolean },
  take: (fetched: FetchedPartition) => void,
): Request<number> {
  const minBytes = 1;
  const to = new Encoder().writeInt32(CONSUMER).writeInt32(limits.waitMs).writeInt32(minBytes);
  to.writeInt32(limits.maxBytes).writeInt8(limits.uncommitted ? READ_UNCOMMITTED : READ_COMMITTED);
  to.writeInt32(0).writeInt32(NO_SESSION_EPOCH);
  // Each partition gets a topic entry of its own, because grouping them by topic would change their order.
  to.writeInt32(positions.length);
  for (const { topic, partition, leaderEpoch, offset, maxBytes } of positions) {
    to.writeString(topic).writeInt32(1).writeInt32(partition).writeInt32(leaderEpoch);
    to.writeInt64(offset).writeInt64(CONSUMER).writeInt32(maxBytes);
  }
  to.writeInt32(0).writeString(''); // no forgotten topics, no rack
  const decode = (payload: Buffer): number => {
    const from = new Decoder(payload);
    from.forward(4); // throttle time
    const errorCode = from.readInt16();
    from.forward(4); // session id
    from.readArray(() => {
      const topic = from.readString();
      from.readArray(() => take(readPartition(from, topic)));
    });
    return errorCode;
  };
  return { api: 'Fetch', version: 11, body: [to.buffer], decode };
}
