import { epochUnit, isMoment } from './time-forms';

/** The files that venues and vendors publish without a header, by the pattern of a row. */
const LAYOUTS: readonly (readonly [RegExp, string])[] = [
  // Binance's trades and aggregate trades.
  [
    /^\d+(,[\d.]+){3},\d{13,16}(,(true|false)){1,2}$/i,
    'id price qty quote_qty time is_buyer_maker is_best_match',
  ],
  [
    /^\d+(,[\d.]+){2}(,\d+){2},\d{13,16}(,(true|false)){1,2}$/i,
    'id price qty first_id last_id time is_buyer_maker is_best_match',
  ],
  // LOBSTER's messages.
  [/^\d{5}(\.\d+)?,[1-7],\d+,\d+,-?\d+,-?1$/, 'time type order_id size price direction'],
];

/** A proposal for `input.columns`. */
export function nameColumns(firstRow: readonly string[]): string[] {
  const layout = LAYOUTS.find(([pattern]) => pattern.test(firstRow.join(',')));
  if (layout) return layout[1].split(' ').slice(0, firstRow.length);
  const written = firstRow.findIndex((value) => isMoment([value]) && !epochUnit([value]));
  const time = written >= 0 ? written : firstRow.findLastIndex((value) => isMoment([value]));
  return firstRow.map((_, index) => (index === time ? 'time' : `column${index + 1}`));
}
