import { isUtf8 } from 'node:buffer';
import { decodeText, viewOf } from '@ticksieve/engine';
import { Cells } from '../../mapping/cells';
import { JsonScanner } from './json-scanner';

const scanner = new JsonScanner([], new Cells(0), true);

/** The value on one line. Throws where it is not a JSON object or array. */
export function jsonLine(value: Uint8Array): string {
  if (!isUtf8(value) || scanner.scan(value, viewOf(value), 0, value.length) !== undefined)
    throw new Error('the record is not JSON');
  // In JSON a raw line end can only be white space.
  return decodeText(value)
    .replace(/[\r\n]/g, ' ')
    .trim();
}
