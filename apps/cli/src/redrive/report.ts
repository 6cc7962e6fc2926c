import { formatCount, printable } from '../printable';
import { countTable } from '../run/counts-text';

const MOST_EXAMPLES = 3;

const OBSTACLES = {
  file: 'are rows of a file, not records. Mend the file and publish those rows',
  foreign: 'came from a topic that is not an input of this app',
  gone: 'were cut short, and the input topic no longer has the whole',
  large: "are larger than the input topic's max.message.bytes",
  unreadable: 'cannot be read as rejections. Check the registry',
};

export type Obstacle = keyof typeof OBSTACLES;

/** What one run did with the rejections that it looked at. */
export class Report {
  sent = 0;
  sentBefore = 0;
  readonly #unsent = new Map<Obstacle, { count: number; readonly examples: string[] }>();

  addUnsent(obstacle: Obstacle, where: string): void {
    const tally = this.#unsent.get(obstacle) ?? { count: 0, examples: [] };
    this.#unsent.set(obstacle, tally);
    if (tally.count++ < MOST_EXAMPLES) tally.examples.push(printable(where));
  }

  describe(topic: string): string {
    const unsent = [...this.#unsent];
    const table = countTable([
      [`sent to ${topic}`, this.sent],
      ['sent before', this.sentBefore],
      ['cannot be sent', unsent.reduce((sum, [, { count }]) => sum + count, 0)],
    ]);
    const causes = unsent.map(
      ([obstacle, { count, examples }]) =>
        `${formatCount(count)} ${OBSTACLES[obstacle]}. The first:\n${examples.map((where) => `  ${where}\n`).join('')}`,
    );
    return table + causes.join('');
  }
}
