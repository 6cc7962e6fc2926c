import { decodeText } from '@ticksieve/engine';
import {
  reviveSettings,
  stateTopicName,
  unseal,
  type Manifest,
  type RuntimeSettings,
} from '@ticksieve/runtime';
import type { Write } from './broker';

const SYMBOL_KEY = /^ps([\da-z]+)$/;

/**
 * The numbers of the symbols that a transaction checkpointed under these settings. A symbol comes under changed
 * settings when it is first read, also by a look-up or a sweep, and only a checkpoint shows that it was.
 */
export function symbolsSavedUnder(
  { app, engine }: RuntimeSettings,
  partition: number,
  writes: readonly Write[],
): number[] {
  const records = writes.filter(
    (write) => write.topic === stateTopicName(app) && write.partition === partition,
  );
  const manifest = records.at(-1)?.value;
  if (!manifest) return [];
  const { rules } = unseal(manifest, 'A checkpoint') as Manifest;
  // A new owner first saves what it has run again under the old settings. Editions differ in their feature count.
  if (reviveSettings(rules, engine).features.length !== engine.features.length) return [];
  return records.flatMap(({ key }) => {
    const found = key && SYMBOL_KEY.exec(decodeText(key));
    return found ? [parseInt(found[1], 36)] : [];
  });
}
