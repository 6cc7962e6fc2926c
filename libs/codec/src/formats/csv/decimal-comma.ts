// Cells are UTF-8 bytes as Latin-1 text, so the two no-break spaces appear as their bytes.
const GROUP_MARK = /[. ']|\xc2\xa0|\xe2\x80\xaf/g;
const WITH_COMMA = new RegExp(
  `^[-+]?(?:[1-9]\\d{0,2}(?:(?:${GROUP_MARK.source})\\d{3})+|\\d+)(?:,\\d+)?(?:[eE][-+]?\\d+)?$`,
);
const WITH_POINT = /^[-+]?\d*\.\d*(?:[eE][-+]?\d+)?$/;
/** A whole number under one decimal mark, and a fraction under the other. */
const EITHER_WAY = /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/;

/** True when these numbers show a decimal comma, and none can only have a decimal point. */
export function usesDecimalComma(cells: readonly string[]): boolean {
  const numbers = cells.map((cell) => cell.trim());
  const sure = numbers.filter(
    (cell) => cell.includes(',') && WITH_COMMA.test(cell) && !EITHER_WAY.test(cell),
  );
  // A stray comma must not turn a column of prices like 100.250 into thousands.
  const atStake = numbers.filter((cell) => cell.includes('.') && EITHER_WAY.test(cell));
  return 2 * sure.length > atStake.length && numbers.every((cell) => withDecimalPoint(cell) !== undefined);
}

/** Rewrites `1.234,5` as `1234.5`, and leaves what is no number. Undefined for one that already has a decimal point. */
export function withDecimalPoint(cell: string): string | undefined {
  const number = cell.trim();
  if (WITH_COMMA.test(number)) return number.replace(GROUP_MARK, '').replace(',', '.');
  return WITH_POINT.test(number) ? undefined : cell;
}
