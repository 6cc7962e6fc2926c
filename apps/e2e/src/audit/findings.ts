const MOST_EXAMPLES = 10;

export type Flaw = 'lost' | 'doubled' | 'differing';

/** What an audit has found wrong, and how much it has looked at. */
export class Findings {
  readonly flaws: Record<Flaw, number> = { lost: 0, doubled: 0, differing: 0 };
  readonly examples: string[] = [];
  readonly checked = new Map<string, number>();

  get clean(): boolean {
    return Object.values(this.flaws).every((count) => count === 0);
  }

  add(flaw: Flaw, example: string): void {
    this.flaws[flaw]++;
    if (this.examples.length < MOST_EXAMPLES) this.examples.push(`${flaw}: ${example}`);
  }

  count(what: string, count: number): void {
    this.checked.set(what, (this.checked.get(what) ?? 0) + count);
  }

  /** Holds one sequence to another. An item that should not be there at all, or a wrong order, is `differing`. */
  compare(what: string, expected: readonly string[], actual: readonly string[]): void {
    const owed = new Map<string, number>();
    for (const item of expected) owed.set(item, (owed.get(item) ?? 0) + 1);
    let sameItems = expected.length === actual.length;
    for (const item of actual) {
      const left = owed.get(item);
      if (left) owed.set(item, left - 1);
      else this.add(left === 0 ? 'doubled' : 'differing', `${what}: ${JSON.stringify(item)}`);
      sameItems &&= Boolean(left);
    }
    for (const [item, left] of owed) {
      for (let each = 0; each < left; each++) this.add('lost', `${what}: ${JSON.stringify(item)}`);
    }
    const moved = sameItems ? expected.findIndex((item, index) => item !== actual[index]) : -1;
    if (moved >= 0) this.add('differing', `${what}: out of order from number ${moved} on`);
  }

  describe(): string {
    const checked = [...this.checked].map(([what, count]) => `${count.toLocaleString('en-US')} ${what}`);
    const flaws = Object.entries(this.flaws).map(([flaw, count]) => `${count} ${flaw}`);
    return [`Checked ${checked.join(', ')}.`, ...this.examples, `${flaws.join(', ')}.`].join('\n');
  }
}
