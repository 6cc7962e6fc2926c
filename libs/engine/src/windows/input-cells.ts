import { encodeText, viewOf } from '../bytes';
import type { Run } from '../operators/run';
import type { Arena } from '../state/arena';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import type { TickBatch } from '../tick/batch';
import { compile } from '../tick/compile';
import { MAX_EXTRA_BYTES } from '../tick/fields';
import type { KeptInput, TradeInputs } from './inputs';
import { textAt, textLength, Texts } from './texts';

/**
 * Fills, stores and frees the cells in which trades keep their inputs. `start` and `end` bound a leaf's trades, and
 * `lostAt` is the address of their series' lost times, one for each input.
 *
 *   inputs | columns | for each: key, lost time, is text, each trade's double or text |
 *
 * A leaf is not written again when the plan changes. A column is read only if its input has been kept ever since,
 * which its lost time shows, so a trade is the same whether or not its leaf has been in the store.
 */
export class InputCells {
  /** Fills the cells of a new trade. It may allocate in the arena. */
  readonly fill: (batch: TickBatch, run: Run, step: number, trade: number) => void;
  /** The inputs that a leaf's page has a column for. */
  readonly stored: readonly KeptInput[];
  readonly #arena: Arena;
  readonly #texts: Texts;
  readonly #kept: readonly KeptInput[];
  readonly #tradeCells: number;

  constructor(arena: Arena, { kept, tradeCells }: TradeInputs) {
    this.#arena = arena;
    this.#texts = new Texts(arena);
    this.#kept = kept;
    this.#tradeCells = tradeCells;
    this.stored = kept.filter(({ key }) => key !== '');
    this.fill = compile(
      { arena, texts: this.#texts },
      `return function fillInputs(batch, run, step, trade) {
        const row = run.rows[step];
        ${kept.map(fillSource).join('\n')}
      };`,
    );
  }

  release(start: number, end: number): void {
    for (const { type, cell } of this.#kept) {
      if (type !== 'text') continue;
      for (let trade = start; trade < end; trade += this.#tradeCells) this.#texts.release(trade + cell);
    }
  }

  write(start: number, end: number, lostAt: number, out: PageWriter): void {
    const { cells, words, view } = this.#arena;
    out.int(this.stored.length);
    for (const input of this.stored) {
      out.text(input.key);
      out.double(cells[lostAt + this.#kept.indexOf(input)]);
      out.byte(Number(input.type === 'text'));
      for (let cell = start + input.cell; cell < end; cell += this.#tradeCells) {
        if (input.type === 'text') out.shortText(view, textAt(words, cell), textLength(words, cell));
        else out.doubles(cells, cell, 1);
      }
    }
  }

  /** Makes every input null, as it is for a trade that did not keep it. */
  blank(start: number, end: number): void {
    const { cells } = this.#arena;
    for (const { type, cell } of this.#kept) {
      const blank = type === 'text' ? 0 : NaN;
      for (let trade = start; trade < end; trade += this.#tradeCells) cells[trade + cell] = blank;
    }
  }

  /** Reads a leaf's inputs into blank cells. It may allocate in the arena. */
  read(start: number, end: number, lostAt: number, page: PageReader): void {
    for (let left = page.count(); left > 0; left--) {
      const [key, lostUs, isText] = [page.text(), page.double(), page.byte() !== 0];
      const input = this.stored.find((each) => each.key === key);
      page.expect(input === undefined || isText === (input.type === 'text'), 'an input has the wrong type');
      const wanted = input !== undefined && lostUs === this.#arena.cells[lostAt + this.#kept.indexOf(input)];
      for (let trade = start; trade < end; trade += this.#tradeCells) {
        const length = isText ? page.shortCount(MAX_EXTRA_BYTES) : 8;
        const at = page.skip(length);
        if (!wanted) continue;
        if (isText) this.#texts.set(trade + input.cell, page.view, at, length);
        else this.#arena.cells[trade + input.cell] = page.view.getFloat64(at, true);
      }
    }
  }

  /** Every leaf has its trades' parties, whatever the plan. It may allocate. */
  readParty(trade: number, name: string): void {
    const input = this.#kept.find(({ key }) => key === '');
    if (input === undefined) return;
    const bytes = encodeText(name);
    this.#texts.set(trade + input.cell, viewOf(bytes), 0, bytes.length);
  }
}

function fillSource({ type, from, cell }: KeptInput): string {
  if ('run' in from) return `arena.cells[trade + ${cell}] = run.${from.run}[step];`;
  const column = 'batch' in from ? `batch.${from.batch}` : `batch.extraColumns[${from.extra}]`;
  if (type === 'number') return `arena.cells[trade + ${cell}] = ${column}[row];`;
  return `texts.set(trade + ${cell}, batch.textView, ${column}.at[row], ${column}.length[row]);`;
}
