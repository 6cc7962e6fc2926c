import { expect, test } from 'vitest';
import { recordsOf } from '../../test-support/records';
import { PROTOBUF } from './protobuf-format';

const SCHEMA = `syntax = "proto3";
message Feed {
  // map<string, string> retired = 9;
  message Quote { double bid = 1; }
  map<string, string> tags = 1;
  map<int32, Quote> levels = 2;
  message Trade { double price = 1; }
}`;

test.each([
  [0, 'Feed.Quote'],
  [1, 'Feed.Trade'],
  [2, undefined],
  [3, 'Feed.Trade'],
  [4, undefined],
])('the nested index %i is %s, whether or not its writer counts maps', (index, name) => {
  const { selector } = PROTOBUF.parse(SCHEMA, []);
  const records = recordsOf([Buffer.of(0, 0, 0, 0, 1, 4, 0, 2 * index)]);
  expect(selector?.typeOf(records, 0)?.name).toBe(name);
});
