import { viewOf } from '@ticksieve/engine';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Cell, Cells } from '../../mapping/cells';
import { JsonScanner } from './json-scanner';

const PATHS = ['a', 'b.a', 'b.1', 'é"'];
const cells = new Cells(PATHS.length);
const scanner = new JsonScanner(PATHS, cells);

function scan(text: string) {
  const bytes = Buffer.from(`{${text}1"}`);
  const fault = scanner.scan(bytes, viewOf(bytes), 1, bytes.length - 3);
  return (
    fault?.detail ?? PATHS.map((_, slot) => (cells.type[slot] === Cell.Compound ? {} : cells.stringOf(slot)))
  );
}

const key = fc.constantFrom('a', 'b', '1', 'ab', '', 'é"');
const value = fc.oneof(
  fc.jsonValue({ maxDepth: 1, stringUnit: 'binary' }),
  fc.string(),
  fc.array(fc.integer()),
);
const record = fc.dictionary(key, fc.oneof(value, fc.dictionary(key, value, { maxKeys: 3 })), { maxKeys: 4 });

test('it finds what JSON.parse finds', () => {
  const asCell = (found: unknown) =>
    found === undefined || found === null ? '' : typeof found === 'object' ? {} : String(found);
  fc.assert(
    fc.property(record, fc.constantFrom(0, 1, '\t'), (object: any, indent) => {
      const inner = typeof object.b === 'object' ? object.b : undefined;
      const expected = [object.a, inner?.a, inner?.[1], object['é"']].map(asCell);
      for (const spacing of [indent, indent, 2])
        expect(scan(JSON.stringify(object, null, spacing))).toEqual(expected);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('it accepts damaged text exactly when JSON.parse gives an object', () => {
  const isObject = (text: string) => {
    try {
      return JSON.parse(text) !== null && text.trim().startsWith('{');
    } catch {
      return false;
    }
  };
  const noise = fc.string({ unit: fc.constantFrom(...'{}[]",:\\ \n01-+.eEtnu'), maxLength: 2 });
  fc.assert(
    fc.property(record, fc.nat(), fc.nat(3), noise, (object, place, cut, inserted) => {
      const characters = [...JSON.stringify(object)];
      // So that the damage meets keys that are expected.
      scan(characters.join(''));
      characters.splice(place % characters.length, cut, inserted);
      const text = characters.join('');
      return Array.isArray(scan(text)) === isObject(text);
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test('numbers keep every digit, and keys may be dotted or escaped', () => {
  expect(scan('{"\\u0061":100000000000000000000000001,"b.a":120.00,"b":[0,1.50]}')).toEqual([
    '100000000000000000000000001',
    '120',
    '1.50',
    '',
  ]);
});

test('a key that is expected from the last record leads where it did, however it is spelled', () => {
  const fresh = new JsonScanner(PATHS, cells);
  const found = ['\\u0061', '\\u0061', '\\u0062', 'a', 'a', 'ab', 'ab', 'a'].map((name) => {
    const bytes = Buffer.from(`{"${name}" :7}`);
    expect(fresh.scan(bytes, viewOf(bytes), 0, bytes.length)).toBeUndefined();
    return cells.stringOf(0);
  });
  expect(found).toEqual(['7', '7', '', '7', '7', '', '', '7']);
});

test('an expected key is told from one that differs in any byte, at any length and position', () => {
  for (let length = 1; length < 70; length++) {
    const name = 'k'.repeat(length);
    const own = new JsonScanner([name], cells);
    const found = (key, before) => {
      const bytes = Buffer.from(`{${'"x":0,'.repeat(before)}"${key}":7}`);
      expect(own.scan(bytes, viewOf(bytes), 0, bytes.length)).toBeUndefined();
      return cells.stringOf(0);
    };
    for (let place = 0; place < length; place++) {
      const other = `${name.slice(0, place)}j${name.slice(place + 1)}`;
      const before = [0, 1, 127, 128][place % 4];
      expect([name, name, other, other].map((key) => found(key, before))).toEqual(['7', '7', '', '']);
    }
  }
});

test('a record that is cut short fails, though its keys are expected', () => {
  const whole = '{"a": -12.5e3, "b": {"a": "x", "1": 10}}';
  for (let length = 1; length < whole.length; length++) {
    expect(scan(whole)).toEqual(['-12.5e3', 'x', '10', '']);
    expect(scan(whole.slice(0, length))).toMatch(/not JSON/);
  }
});

test('a string ends or fails at any place in a word', () => {
  for (let length = 0; length < 12; length++) {
    const start = 'é!#]x\x7f '.repeat(2).slice(0, length);
    expect(scan(`{"a":"${start}\\n","x":"${start}"}`)[0]).toBe(`${start}\n`);
    expect(scan(`{"a":"${start}\x1f","x":1}`)).toMatch(/not JSON/);
  }
});

test('nesting is limited', () => {
  const nested = (depth: number) => `{"x":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}}`;
  expect(scan(nested(64))).toEqual(['', '', '', '']);
  expect(scan(nested(65))).toMatch(/more than 64 deep/);
  expect(scan(nested(100_000))).toMatch(/more than 64 deep/);
});
