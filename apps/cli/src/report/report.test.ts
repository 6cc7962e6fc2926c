import { BATCH_ROWS, Results, TickBatch, Verdict } from '@ticksieve/engine';
import { expect, it } from 'vitest';
import { Findings } from './findings';
import { linePlot } from './plots';

function feed(
  findings: Findings,
  ticks: number,
  tick: (index: number) => { symbol: string; lateUs?: number },
) {
  const [batch, results] = [new TickBatch(), new Results(1)];
  for (let index = 0; index < ticks; index++) {
    const { symbol, lateUs = 0 } = tick(index);
    const row = batch.addRow();
    batch.setText(batch.symbol, row, symbol);
    batch.verdict[row] = Verdict.Accepted;
    batch.timeUs[row] = index - lateUs;
    results.asOfUs[row] = index;
    results.features[row] = -index;
    if (batch.count < BATCH_ROWS && index < ticks - 1) continue;
    findings.addTicks(batch, results);
    batch.clear();
  }
}

it('finds the busiest symbols among many that take turns, over the whole input', () => {
  const findings = new Findings(['f']);
  feed(findings, 400_000, (index) => ({
    symbol: index % 4 === 1 ? 'BUSY' : index % 8 === 2 ? 'NEXT' : `S${index}`,
  }));
  const [first, second] = findings.sample.busiest(2);
  expect([first.symbol, second.symbol]).toEqual(['BUSY', 'NEXT']);
  expect(first.ticks / 100_000).toBeCloseTo(1, 1);
  expect(first.timesUs.length).toBeLessThan(10_000);
  expect([first.timesUs[0] < 1000, first.timesUs.at(-1)! > 399_000]).toEqual([true, true]);
  expect(first.values(0)).toEqual(first.timesUs.map((timeUs) => -timeUs));
});

it('counts lateness in bands that include their upper end', () => {
  const findings = new Findings(['f']);
  feed(findings, 5, (index) => ({ symbol: 'A', lateUs: [0, 1, 1000, 1001, 4e9][index] }));
  expect([...findings.lateness]).toEqual([1, 2, 1, 0, 0, 0, 0, 0, 0, 1]);
});

it('draws steps, keeps the extremes of a column, and breaks the line at null', () => {
  expect(linePlot('f', [0, 1, 1, 1, 2, 3], [0, 9, 0, 3, NaN, 9]).text).toContain(
    'd="M0 90V90H80V0V90V60H160M240 0V0"',
  );
});
