import {
  bareNumber,
  EITHER_WAY,
  fitsDecimalComma,
  fitsDecimalPoint,
  fromDecimalComma,
} from '../../mapping/typed-number';

export type DecimalMark = 'comma' | 'point' | 'unknown';

/** The decimal mark that some of these numbers must have, if all of them can. */
export function decimalMarkOf(cells: readonly string[]): DecimalMark {
  const numbers = cells.map(numberIn);
  const commas = numbers.filter((number) => fitsDecimalComma(number) && !fitsDecimalPoint(number));
  if (numbers.some((number) => fitsDecimalPoint(number) && !fitsDecimalComma(number)))
    return commas.length === 0 ? 'point' : 'unknown';
  if (commas.some((number) => number.includes('.'))) return 'comma';
  // A stray comma must not turn a column of prices like 100.250 into thousands.
  const atStake = numbers.filter((number) => number.includes('.') && EITHER_WAY.test(number));
  return 2 * commas.length > atStake.length ? 'comma' : 'unknown';
}

/** Rewrites `1.234,5` as `1234.5`, and leaves what is no number. Undefined for one that already has a decimal point. */
export function withDecimalPoint(cell: string): string | undefined {
  if (/^\d+(?:,\d+)?$/.test(cell)) return cell.replace(',', '.');
  const number = numberIn(cell);
  if (fitsDecimalComma(number)) return fromDecimalComma(number);
  return fitsDecimalPoint(number) ? undefined : cell;
}

/** Cells are UTF-8 bytes as Latin-1 text. */
function numberIn(cell: string): string {
  if (/[\x80-\xff]/.test(cell)) return bareNumber(Buffer.from(cell, 'latin1').toString());
  return /[$(]|-\s*$/.test(cell) ? bareNumber(cell) : cell.trim();
}
