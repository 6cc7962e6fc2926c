import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { crc32 } from 'node:zlib';
import { TextBuffer, tickRows } from '@ticksieve/codec';
import { TickBatch } from '@ticksieve/engine';
import { TickGenerator, type StreamOptions, type TrueCounts } from '@ticksieve/generator';
import { hex } from './statistics';

export interface RowFormat {
  readonly header: string;
  write(out: TextBuffer, batch: TickBatch, row: number): void;
}

export const ROW_FORMATS: Readonly<Record<'csv' | 'jsonl', RowFormat>> = {
  csv: tickRows('csv'),
  jsonl: tickRows('jsonl'),
};

export async function writeTickFile(
  path: string,
  format: RowFormat,
  stream: Partial<StreamOptions>,
): Promise<TrueCounts> {
  const generator = new TickGenerator(stream);
  const batch = new TickBatch();
  const out = new TextBuffer();
  const file = await open(path, 'w');
  out.text(format.header);
  while (generator.fill(batch) > 0) {
    for (let row = 0; row < batch.count; row++) format.write(out, batch, row);
    await file.writeFile(out.take());
  }
  await file.close();
  return generator.counts;
}

export async function hashFile(path: string): Promise<string> {
  let hash = 0;
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 }))
    hash = crc32(chunk as Buffer, hash);
  return hex(hash);
}
