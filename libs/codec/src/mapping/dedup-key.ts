import type { TickBatch } from '@ticksieve/engine';
import { TextBuffer } from '../text/text-buffer';
import { Cell, type Cells } from './cells';
import type { Fault } from './fault';
import { TARGETS, type Target } from './fields';
import type { KeyPart } from './plan';

const SEPARATOR = 0x7c;
const ESCAPE = 0x5c;
const COMPOUND: Fault = {
  detail: 'a column of the key is an object or a list',
  advice: 'Name the value inside it by a dotted path in dedup.key.',
};

/**
 * Joins the parts of `dedup.key` with `|`, putting `\` before each `|` and `\` inside them, so that
 * different parts never give the same key. A key of one part is that part's text. Tick fields count
 * by their value, so a price of `10.0` equals one of `10`. With every part absent there is no key.
 *
 * Keys are stored, so this spelling is part of the state's format.
 */
export class KeyComposer {
  readonly #parts: readonly (Target | number)[];
  readonly #cells: Cells;
  readonly #key = new TextBuffer();

  constructor(parts: readonly KeyPart[], cells: Cells) {
    this.#parts = parts.map((part) => (typeof part === 'number' ? part : TARGETS[part]));
    this.#cells = cells;
  }

  compose(batch: TickBatch, row: number): Fault | undefined {
    const key = this.#key;
    const cells = this.#cells;
    key.length = 0;
    for (let i = 0; i < this.#parts.length; i++) {
      const part = this.#parts[i];
      if (i > 0) key.byte(SEPARATOR);
      if (typeof part !== 'number') this.#addField(part, batch, row);
      else if (cells.type[part] === Cell.Compound) return COMPOUND;
      else this.#addText(cells.textOf(part), cells.at[part], cells.length[part]);
    }
    if (key.length >= this.#parts.length) batch.setBytes(batch.dedupKey, row, key.view, 0, key.length);
    return undefined;
  }

  #addField(target: Target, batch: TickBatch, row: number): void {
    if (target.type === 'text') {
      const column = batch[target.column];
      this.#addText(batch.textView, column.at[row], column.length[row]);
    } else if (target.type === 'word') {
      const name = target.words.names[batch[target.column][row]];
      for (let i = 0; i < name.length; i++) this.#key.byte(name.charCodeAt(i));
    } else {
      const column = target.column === 'qty' && batch.hasTotal(row) ? batch.totalQty : batch[target.column];
      if (Number.isFinite(column[row])) this.#key.number(column, row);
    }
  }

  #addText(view: DataView, at: number, length: number): void {
    if (this.#parts.length === 1) return this.#key.copy(view, at, length);
    for (let i = at; i < at + length; i++) {
      const byte = view.getUint8(i);
      if (byte === SEPARATOR || byte === ESCAPE) this.#key.byte(ESCAPE);
      this.#key.byte(byte);
    }
  }
}
