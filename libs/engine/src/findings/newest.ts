/** Keeps the items with the highest times, out of any number. Of equal times, those offered first stay. */
export class Newest<T> {
  readonly #most: number;
  #kept: { readonly timeUs: number; readonly item: T }[] = [];
  #floorUs = -Infinity;

  constructor(most: number) {
    this.#most = most;
  }

  /** False where an item of this time could not stay, which saves making it. */
  admits(timeUs: number): boolean {
    return timeUs > this.#floorUs;
  }

  add(timeUs: number, item: T): void {
    if (this.admits(timeUs) && this.#kept.push({ timeUs, item }) >= 2 * this.#most) this.#trim();
  }

  /** Newest first. */
  items(): T[] {
    this.#trim();
    return this.#kept.map(({ item }) => item);
  }

  #trim(): void {
    this.#kept = this.#kept.sort((one, other) => other.timeUs - one.timeUs).slice(0, this.#most);
    this.#floorUs = this.#kept.at(this.#most - 1)?.timeUs ?? -Infinity;
  }
}
