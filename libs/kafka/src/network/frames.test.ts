import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FrameSplitter } from './frames';

test('frames are the same wherever the stream is cut', () => {
  const frames = fc.array(fc.uint8Array({ minLength: 4, maxLength: 40 }).map((bytes) => Buffer.from(bytes)));
  fc.assert(
    fc.property(frames, fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1 }), (sent, reads) => {
      const stream = Buffer.concat(sent.flatMap((frame) => [Buffer.of(0, 0, 0, frame.length), frame]));
      const received: Buffer[] = [];
      const splitter = new FrameSplitter((frame) => received.push(Buffer.from(frame)));
      const reused = Buffer.alloc(60);
      for (let at = 0, read = 0; at < stream.length; read++) {
        const length = stream.copy(reused, 0, at, at + reads[read % reads.length]);
        splitter.push(reused, length);
        at += length;
      }
      expect(received).toEqual(sent);
    }),
    { seed: 1 },
  );
});

test('an answer from something that is not Kafka allocates nothing', () => {
  expect(() => new FrameSplitter(() => undefined).push(Buffer.from('HTTP/1.1 400'), 12)).toThrow(/claims/);
});
