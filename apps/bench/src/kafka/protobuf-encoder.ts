import { subjectOf, type Registry, type TickEncoder } from '@ticksieve/codec';
import { readTick } from '@ticksieve/engine';
import { NO_HEADERS } from '@ticksieve/runtime';
import protobuf from 'protobufjs';

/** The fields of the standard Avro tick. */
const SCHEMA = `syntax = "proto3";
package bench;
message Tick {
  enum Kind { TRADE = 0; QUOTE = 1; CANCEL = 2; CORRECT = 3; RELEASE = 4; }
  enum Side { UNKNOWN = 0; BUY = 1; SELL = 2; }
  string symbol = 1;
  int64 event_time_us = 2;
  string event_id = 3;
  string source = 4;
  optional int64 seq = 5;
  Kind kind = 6;
  Side side = 7;
  optional double price = 8;
  optional double qty = 9;
  optional double bid = 10;
  optional double bid_qty = 11;
  optional double ask = 12;
  optional double ask_qty = 13;
  string party = 14;
}`;

/** Writes ticks as a Protobuf producer would, with protobufjs. */
export async function createProtobufEncoder(registry: Registry, topic: string): Promise<TickEncoder> {
  const type = protobuf.parse(SCHEMA, { keepCase: true }).root.lookupType('Tick');
  // The last zero is the message's index.
  const prefix = Buffer.alloc(6);
  prefix.writeInt32BE(await registry.register(subjectOf(topic), SCHEMA, [], 'PROTOBUF'), 1);
  return {
    write(out, batch, row) {
      const body = type.encode(type.fromObject(readTick(batch, row))).finish();
      const length = prefix.length + body.length;
      const at = out.begin(batch.textView, batch.symbol.at[row], batch.symbol.length[row], length, 1);
      out.bytes.set(prefix, at);
      out.bytes.set(body, at + prefix.length);
      out.end(length, NO_HEADERS, 0);
    },
  };
}
