import { expect, test } from 'vitest';
import { decodeText, encodeText, viewOf } from '../bytes';
import { Dice } from '../test-support/dice';
import { bytesOfKey, Key, readId, writeId } from './key';

const UUID = '0f8fad5b-d9cb-469f-a165-70867728950e';

/** The id is followed by `after`, which must not reach its key. */
function keyOf(id, after = '\0\0\0') {
  const words = new Int32Array(64);
  const text = viewOf(encodeText(id + after));
  const shape = writeId(text, 0, encodeText(id).length, words, Key.Text >> 2);
  words[Key.Shape >> 2] = shape;
  return new Uint8Array(words.buffer, 0, bytesOfKey(shape));
}

function idOf(key) {
  const text = new Uint8Array(256);
  return decodeText(text, 0, readId(viewOf(key), 0, viewOf(text)));
}

test.each([
  ['100000000042', '0c000010' + '01000000' + '00000402'],
  ['abcdef012', '09000010' + 'eafb0c1d' + '02000000'],
  [UUID, '20000030' + 'a0df58bf' + '4d699cfb' + '7a018665' + '975702e8'],
  ['T-1', '03000000' + '542d3100'],
])('the id %s has its golden bytes', (id, bytes) => {
  expect(Buffer.from(keyOf(id).subarray(Key.Shape)).toString('hex')).toBe(bytes);
});

test('an id with any one character changed comes back from its key', () => {
  for (const id of ['0', '0123456', '0123456789abcdef', UUID]) {
    for (let at = 0; at < id.length; at++) {
      const others = Array.from(
        { length: 256 },
        (_, code) => id.slice(0, at) + String.fromCharCode(code) + id.slice(at + 1),
      );
      expect(others.map((other) => idOf(keyOf(other)))).toEqual(others);
    }
  }
});

test('an id of any length has one key, whatever follows it', () => {
  const dice = new Dice(1);
  for (let length = 1; length <= 80; length++) {
    for (const letters of ['0', '0123456789abcdef', '0123456789abcdef-g']) {
      const id = Array.from({ length }, () => dice.pick([...letters])).join('');
      expect(keyOf(id, 'f~1')).toEqual(keyOf(id));
      expect(idOf(keyOf(id))).toBe(id);
    }
  }
});
