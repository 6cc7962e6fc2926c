import { styleText } from 'node:util';

const MOST_FEATURES = 5;
const PREFERRED = ['count_1s', 'vwap_1s', 'notional_10s', 'pressure_10s', 'high_1m'];
const ENVELOPE = ['symbol', 'event_id', 'event_time_us', 'as_of_us', 'cause'];
const CELL = 14;
const SAMPLE_ROWS = 15;

export type FeaturesRecord = {
  readonly symbol: string;
  readonly as_of_us: number;
  readonly cause: string;
} & Readonly<Record<string, unknown>>;

export type Counts = Readonly<Record<string, number>>;

export function heading(text: string): void {
  console.log(`\n${styleText('bold', text)}`);
}

/** Prints features records as the rows of a table, with a few of their features. */
export class FeatureTable {
  #names: string[] | undefined;

  add(record: FeaturesRecord): void {
    if (!this.#names) {
      const all = Object.keys(record).filter((name) => !ENVELOPE.includes(name));
      this.#names = PREFERRED.every((name) => all.includes(name)) ? PREFERRED : all.slice(0, MOST_FEATURES);
      this.#row('as of (UTC)', 'symbol', this.#names);
    }
    const time = new Date(record.as_of_us / 1000).toISOString().slice(11, 23);
    const symbol = JSON.stringify(record.symbol).slice(1, -1);
    this.#row(
      time,
      symbol,
      this.#names.map((name) => numberText(record[name] as number | null)),
    );
  }

  #row(time: string, symbol: string, cells: readonly string[]): void {
    const widths = (this.#names ?? []).map((name) => Math.max(name.length + 2, CELL - 2));
    console.log(
      `  ${time.padEnd(CELL)}${symbol.padEnd(CELL - 2)}${cells.map((cell, at) => ` ${cell}`.padStart(widths[at])).join('')}`,
    );
  }
}

function numberText(value: number | null): string {
  if (value === null) return 'null';
  if (Number.isInteger(value) || Math.abs(value) >= 1e4) return Math.round(value).toLocaleString('en-US');
  return Math.abs(value) >= 1 ? value.toFixed(3) : value.toPrecision(3);
}

/** Prints both columns, and returns whether they agree. */
export function compareCounts(found: Counts, expected: Counts, expectedName: string): boolean {
  const row = (name: string, ...cells: string[]): void =>
    console.log(`  ${name.padEnd(CELL)}${cells.map((cell) => cell.padStart(CELL)).join('')}`);
  row('', 'ticksieve', expectedName);
  for (const [name, count] of Object.entries(expected)) row(name, numberText(found[name]), numberText(count));
  const agree = Object.entries(expected).every(([name, count]) => found[name] === count);
  console.log(
    agree ? styleText('green', '\nEvery count matches.') : styleText('red', '\nThe counts differ.'),
  );
  return agree;
}

/** Takes every features record as a line of JSON, and prints a screenful that is spread over them all. */
export function sampler(table: FeatureTable, records: number): (line: string) => void {
  const stride = Math.ceil(records / SAMPLE_ROWS);
  let seen = 0;
  return (line) => {
    if (++seen % stride === 0) table.add(JSON.parse(line) as FeaturesRecord);
  };
}
