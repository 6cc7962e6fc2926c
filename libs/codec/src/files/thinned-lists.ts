import type { TextBuffer } from '../text/text-buffer';

/** Where one row's element lies in the window of lines, and how its record goes around it. */
export interface ElementSpan {
  readonly start: number;
  readonly end: number;
  /** The end of the element before. Undefined for the first. */
  readonly previousEnd: number | undefined;
  readonly firstStart: number;
  readonly isLast: boolean;
}

/** `bounds` has the start and the end of each element. */
export function spanOf(bounds: readonly number[], index: number): ElementSpan {
  return {
    start: bounds[2 * index],
    end: bounds[2 * index + 1],
    previousEnd: index > 0 ? bounds[2 * index - 1] : undefined,
    firstStart: bounds[0],
    isLast: 2 * index + 2 === bounds.length,
  };
}

/** Writes a record without some of its list's elements. Where none is kept, nothing is written. */
export class ListThinner {
  #begun = false;

  /** Call it for each element in order. Returns true where the rest of the record, from `span.end` on, is to follow. */
  add(view: DataView, recordStart: number, span: ElementSpan, keep: boolean, out: TextBuffer): boolean {
    if (span.previousEnd === undefined) this.#begun = false;
    if (keep) {
      if (!this.#begun) out.copy(view, recordStart, span.firstStart - recordStart);
      const from = this.#begun ? (span.previousEnd as number) : span.start;
      out.copy(view, from, span.end - from);
      this.#begun = true;
    }
    return this.#begun && span.isLast;
  }
}
