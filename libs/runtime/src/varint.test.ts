import { viewOf } from '@ticksieve/engine';
import { expect, test } from 'vitest';
import { varintBytes, VarintReader, writeVarint, writeVarlong } from './varint';

/** The numbers on both sides of each power of two, as far as doubles hold them. */
function edges(mostBits: number) {
  const powers = Array.from({ length: mostBits }, (_, bits) => 2 ** bits);
  return powers.flatMap((power) => (power < 2 ** 53 ? [power - 1, power, -power, -power - 1] : [power]));
}

function expectedBytes(value: number) {
  const bytes = [];
  let rest = (BigInt(value) << 1n) ^ (BigInt(value) >> 63n);
  for (; rest > 0x7fn; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
  return [...bytes, Number(rest)];
}

function readerOf(bytes: number[]) {
  const reader = new VarintReader();
  const array = Uint8Array.from(bytes);
  reader.use(array, viewOf(array));
  return reader;
}

test('an int has its shortest form, is as wide as predicted, and reads back', () => {
  for (const value of [...edges(31), 2 ** 31 - 1, -(2 ** 31)]) {
    const bytes = new Uint8Array(5);
    const written = [...bytes.subarray(0, writeVarint(viewOf(bytes), 0, value))];
    expect(written).toEqual(expectedBytes(value));
    expect(varintBytes(value)).toBe(written.length);
    expect(readerOf(written).int()).toBe(value);
  }
});

test('a long has its shortest form, and reads back whatever follows it', () => {
  for (const value of edges(63)) {
    const bytes = new Uint8Array(10);
    const written = [...bytes.subarray(0, writeVarlong(viewOf(bytes), 0, Float64Array.of(value), 0))];
    expect(written).toEqual(expectedBytes(value));
    for (const after of [[], Array(8).fill(0xff), Array(8).fill(0x7f)]) {
      const [reader, read] = [readerOf([...written, ...after]), new Float64Array(1)];
      reader.long(read, 0);
      expect([read[0], reader.at]).toEqual([value, written.length]);
    }
  }
});
