import { acquire, release } from '../buffer-pool';

/** This limit leaves room for the largest fetch response, which holds one batch of the largest size. */
const MAX_FRAME_BYTES = 80 << 20;

/** Cuts a byte stream into its size-prefixed frames. A frame is valid only during the call that gets it. */
export class FrameSplitter {
  readonly #onFrame: (frame: Buffer) => void;
  readonly #prefix = Buffer.alloc(4);
  /** The buffer being filled: either the size prefix, or a pooled buffer for a frame that spans several reads. */
  #target: Buffer = this.#prefix;
  #needed = 4;
  #held = 0;

  constructor(onFrame: (frame: Buffer) => void) {
    this.#onFrame = onFrame;
  }

  push(bytes: Buffer, length: number): void {
    for (let at = 0; at < length;) {
      const copied = bytes.copy(
        this.#target,
        this.#held,
        at,
        Math.min(length, at + this.#needed - this.#held),
      );
      at += copied;
      this.#held += copied;
      if (this.#held < this.#needed) return;
      this.#held = 0;
      if (this.#target !== this.#prefix) {
        this.#finishSpanningFrame();
        continue;
      }
      const size = this.#prefix.readInt32BE();
      if (size < 4 || size > MAX_FRAME_BYTES) throw new Error(`its answer claims to have ${size} bytes`);
      if (at + size <= length) {
        this.#onFrame(bytes.subarray(at, (at += size)));
      } else {
        this.#target = acquire(size);
        this.#needed = size;
      }
    }
  }

  #finishSpanningFrame(): void {
    this.#onFrame(this.#target.subarray(0, this.#needed));
    release(this.#target);
    this.#target = this.#prefix;
    this.#needed = 4;
  }
}
