import { expect, test } from 'vitest';
import { jsonLayoutOf } from './json-layout';
import { JsonReflow } from './json-reflow';

test.each<[string, string[], string]>([
  ['{"a":1}\n{"a":2}', ['a'], 'lines'],
  ['{"a":1,\n{"a":2}', ['a'], 'lines'],
  ['\xef\xbb\xbf{"a":"}",\r\n "b":2}', ['a'], 'spread'],
  ['[{"a":1},{"a":2}]\n', ['a'], 'array'],
  ['{"a":[\n{"a":[2]}', ['a'], 'lines'],
  ['{"a":[\n  {"b":2}]}', ['a'], 'spread'],
  ['[\n]', ['a'], 'array'],
  ['[{"a":1}]\n[{"a":2}]', ['a'], 'lines'],
  ['[{"a":1}]\n', ['*.a'], 'lines'],
  ['[\n{"a":1}\n]', ['*.a'], 'spread'],
  ['[0,[[1]]]\n', ['1.*.0'], 'lines'],
  ['[0,[[1\n[0,[[1]]]', ['1.*.0'], 'lines'],
  ['[\n[1,2],\n[3,4]]', ['0', '1'], 'array'],
])('%j with the paths %j is %s, wherever a chunk ends', (text, paths, layout) => {
  expect(jsonLayoutOf(text, true, paths)).toBe(layout);
  for (let end = 0; end <= text.length; end++)
    expect(jsonLayoutOf(text.slice(0, end), false, paths) ?? layout).toBe(layout);
});

test.each([1, 2, 3, 1000])(
  'chunks of %i bytes give the same records, and damage costs only its own',
  (size) => {
    const bytes = Buffer.from(
      '\ufeff[\r\n{"a":\r\n  "\\"]},\\\\"},null,\n{"b":1,\r{"c":"x\n},{"d":[{},{}]}]',
    );
    const reflow = new JsonReflow('a', true);
    let text = '';
    for (let at = 0; at < bytes.length; at += size)
      text += reflow.part(bytes.subarray(at, at + size)).toString();
    reflow.end();
    expect(text).toBe('{"a": "\\"]},\\\\"}\nnull\n{"b":1, \n{"c":"x\t}\n{"d":[{},{}]}\n');
    expect(reflow.lineNumbers).toEqual([2, 3, 4, 5, 6]);
  },
);
