import { decodeText, encodeText, SieveError, viewOf } from '@ticksieve/engine';
import { crc32 } from '../partitioners';
import { newerFormat } from '../refusals';

//  0          4         5
//  | CRC-32   | version | JSON, UTF-8 ...
// The checksum is big-endian, and covers all that follows it.
const VERSION_AT = 4;
const BODY_AT = 5;
const VERSION = 1;

export function seal(value: unknown): Uint8Array {
  const body = encodeText(JSON.stringify(value));
  const bytes = new Uint8Array(BODY_AT + body.length);
  bytes[VERSION_AT] = VERSION;
  bytes.set(body, BODY_AT);
  viewOf(bytes).setInt32(0, crc32(bytes, VERSION_AT, bytes.length - VERSION_AT));
  return bytes;
}

/** Gives back what `seal` was given, or throws `rebuild`. */
export function unseal(bytes: Uint8Array, what: string): unknown {
  const intact =
    bytes.length > BODY_AT &&
    viewOf(bytes).getInt32(0) === crc32(bytes, VERSION_AT, bytes.length - VERSION_AT);
  if (!intact) throw new SieveError('rebuild', 'state_damaged', `${what} fails its checksum.`);
  if (bytes[VERSION_AT] !== VERSION) throw newerFormat(what, bytes[VERSION_AT]);
  return JSON.parse(decodeText(bytes, BODY_AT));
}
