import { collectPaths } from './json-paths';
import { JsonScanner } from './json-scanner';
import { Cells } from '../../mapping/cells';
import type { Fault } from '../../mapping/fault';
import type { Layout } from '../../mapping/field-reader';
import { FENCE, type Lines } from '../../files/lines';
import type { RecordSource } from '../../files/record-source';

const [OPEN_OBJECT, OPEN_LIST] = Buffer.from('{[');

export class JsonLinesSource implements RecordSource {
  readonly format = 'jsonl';
  readonly header = new Uint8Array(0);
  readonly firstLines: number[] = [];
  readonly lastLines = this.firstLines;
  #scanner = new JsonScanner([], new Cells(0), true);
  #linesTaken = 0;

  constructor(readonly lines: Lines) {}

  get elementBounds(): readonly number[] {
    return this.#scanner.elementBounds;
  }

  columns(): string[] {
    const { bytes, view, starts, ends, count } = this.lines;
    const paths = new Set<string>();
    for (let line = 0; line < count; line++) {
      if (this.#scanner.scan(bytes, view, starts[line], ends[line]) !== undefined) continue;
      collectPaths(JSON.parse(bytes.toString('utf8', starts[line], ends[line])), paths);
    }
    return [...paths];
  }

  bind(paths: readonly string[], cells: Cells): Layout {
    this.#scanner = new JsonScanner(paths, cells);
    return paths.map(() => ({}));
  }

  async fill(): Promise<number> {
    const { lines } = this;
    let records = 0;
    while (records === 0 && (this.#linesTaken < lines.count || !lines.ended)) {
      if (this.#linesTaken === lines.count) await lines.advance(lines.count);
      for (let line = 0; line < lines.count; line++)
        if (holdsRecord(lines, line)) this.firstLines[records++] = line;
      this.#linesTaken = lines.count;
    }
    return records;
  }

  read(record: number): Fault | undefined {
    const { bytes, view, starts, ends } = this.lines;
    const line = this.firstLines[record];
    return this.#scanner.scan(bytes, view, starts[line], ends[line]);
  }
}

function holdsRecord(lines: Lines, index: number): boolean {
  const first = lines.bytes[lines.starts[index]];
  if (first === OPEN_OBJECT || first === OPEN_LIST) return true;
  const line = lines.line(index);
  return !lines.isBlank(index) && !FENCE.test(line) && !/^\s*\/\//.test(line);
}
