import { addTick, Results, TickBatch } from '@ticksieve/engine';
import { expect, test } from 'vitest';
import { csvLine } from './row-style';
import { featureRows, tickRows } from './rows';
import { TextBuffer } from './text-buffer';

const batch = new TickBatch();
addTick(batch, { symbol: '=1+1', event_time_us: 5, event_id: 'a"b,\n', price: -1.5, qty: 2, party: 'é;x' });
const results = new Results(2);
results.asOfUs[0] = 7;
results.features.set([NaN, -0.25]);

function textOf(write: (out: TextBuffer) => void) {
  const out = new TextBuffer();
  write(out);
  return Buffer.from(out.take()).toString();
}

test('JSON Lines leaves out what a tick lacks, and gives a missing feature as null', () => {
  expect(textOf((out) => tickRows('jsonl').write(out, batch, 0))).toBe(
    '{"symbol":"=1+1","event_time_us":5,"event_id":"a\\"b,\\n","kind":"TRADE","side":"UNKNOWN","price":-1.5,"qty":2,"party":"é;x"}\n',
  );
  expect(textOf((out) => featureRows('jsonl', ['a', 'b']).write(out, batch, results, 0, 'idle'))).toBe(
    '{"symbol":"=1+1","event_id":"a\\"b,\\n","event_time_us":5,"as_of_us":7,"cause":"idle","a":null,"b":-0.25}\n',
  );
});

test('CSV keeps text as text in a spreadsheet, and numbers as numbers', () => {
  const rows = featureRows('csv', ['a', 'b']);
  expect(rows.header + textOf((out) => rows.write(out, batch, results, 0))).toBe(
    'symbol,event_id,event_time_us,as_of_us,cause,a,b\n"\'=1+1","a""b,\n",5,7,tick,,-0.25\n',
  );
  expect(textOf((out) => tickRows('csv').write(out, batch, 0))).toMatch(/,TRADE,UNKNOWN,-1.5,2,,,,,"é;x"\n$/);
  expect(csvLine(['@x\ny', -1, null, '-1'])).toBe('"\'@x\ny",-1,,"\'-1"\n');
});
