const MOST_KEYS = 128;
/** Each lead has its length, and then up to 15 words. */
const LEAD_WORDS = 16;
const MOST_LEAD_BYTES = 4 * (LEAD_WORDS - 1);

/**
 * A feed writes an object's keys in the same order each time, so this keeps what was last seen at each position. A lead
 * is all that lies between two values, such as `, "price": `. One comparison with it stands for scanning all of that.
 */
export class KeyOrder<Target> {
  /** By position, where the key leads. */
  readonly targets: (Target | undefined)[] = [];
  #leads = new Int32Array(0);

  /** Returns the length of the lead at `at` if it is the one last seen at this position, and otherwise 0. */
  match(position: number, view: DataView, at: number, end: number): number {
    const leads = this.#leads;
    let word = position * LEAD_WORDS;
    if (word >= leads.length) return 0;
    const length = leads[word++];
    if (length === 0 || at + length >= end) return 0;
    // The last word overlaps the one before it.
    const lastAt = at + length - 4;
    let difference = view.getInt32(lastAt, true) ^ leads[word++];
    for (; at < lastAt; at += 4) difference |= view.getInt32(at, true) ^ leads[word++];
    return difference === 0 ? length : 0;
  }

  remember(position: number, view: DataView, at: number, end: number, target: Target | undefined): void {
    if (position >= MOST_KEYS) return;
    let word = position * LEAD_WORDS;
    if (word >= this.#leads.length) {
      const grown = new Int32Array(2 * (word + LEAD_WORDS));
      grown.set(this.#leads);
      this.#leads = grown;
    }
    const leads = this.#leads;
    const fits = end - at >= 4 && end - at <= MOST_LEAD_BYTES;
    this.targets[position] = target;
    leads[word++] = fits ? end - at : 0;
    if (!fits) return;
    leads[word++] = view.getInt32(end - 4, true);
    for (; at < end - 4; at += 4) leads[word++] = view.getInt32(at, true);
  }
}
