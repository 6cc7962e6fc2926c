import { DAY_US, POWERS_OF_TEN } from '@ticksieve/engine';

// How the typed values of Avro and Parquet become cells.

/** A date or a time of day, written so that the two can be joined. Undefined where it is out of range. */
export function calendarText(us: number, isDate: boolean): string | undefined {
  if (isDate) return (new Date(us / 1000).toJSON() as string | null)?.slice(0, -14);
  if (!(us >= 0 && us < DAY_US)) return undefined;
  const two = (unitUs: number): string => String(Math.floor(us / unitUs) % 60).padStart(2, '0');
  return `${two(3_600_000_000)}:${two(60_000_000)}:${two(1_000_000)}.${String(us % 1_000_000).padStart(6, '0')}`;
}

/**
 * Returns a decimal as a double, which keeps up to 15 digits. Beyond that it returns undefined, and `decimalText` is
 * needed.
 */
export function exactDecimal(unscaled: number, scale: number): number | undefined {
  return Math.abs(unscaled) < 1e15 && scale < POWERS_OF_TEN.length
    ? unscaled / POWERS_OF_TEN[scale]
    : undefined;
}

/** Bytes are big-endian two's complement. */
export function decimalText(stored: bigint | Uint8Array, scale: number): string {
  const unscaled =
    typeof stored === 'bigint' ? stored : BigInt.asIntN(8 * stored.length, BigInt(`0x0${hexOf(stored)}`));
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  const whole = digits.length - scale;
  const fraction = `.${digits.slice(whole)}`.replace(/\.?0*$/, '');
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, whole)}${fraction}`;
}

/** Printable bytes are text. Others are written in hexadecimal after `\x`. */
export function isPrintable(bytes: Uint8Array, at: number, length: number): boolean {
  for (let i = at; i < at + length; i++)
    if (bytes[i] < 0x20 || bytes[i] >= 0x7f || bytes[i] === 0x5c) return false;
  return true;
}

export function hexOf(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('hex');
}
