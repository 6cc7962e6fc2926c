const FULL_WIDTH = /[\uff0b-\uff19]/g;
const NEGATIVE = /^(?:\((\d[^()]*|\.\d+)\)|(\d[^-]*|\.\d+)-)$/;
/** A cent sign is left in, because it changes the scale. */
const CURRENCY = /^([-+(]?)(?![¢￠])\p{Sc}\s?|\s?(?![¢￠])\p{Sc}(?=[-)]?$)/u;
/** Marks that only ever group digits. */
const SPACER = "[ '’\u00a0\u2009\u202f]";
const thousands = (mark: string): string => `[1-9]\\d{0,2}(?:${mark}\\d{3})+`;
const LAKHS = '[1-9]\\d?(?:,\\d\\d)+,\\d{3}';
const POINT_GROUPS = new RegExp(`^[-+]?(?:${thousands(',')}|${thousands(SPACER)}|${LAKHS})(?:\\.\\d+)?$`);
const COMMA_GROUPS = new RegExp(`^[-+]?(?:${thousands('\\.')}|${thousands(SPACER)})(?:,\\d+)?$`);

/** A whole number under one decimal mark, and a fraction under the other. */
export const EITHER_WAY = /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/;

/** Drops a currency sign, and rewrites `−1.5`, `(1.5)`, `1.5-` and full-width digits. The marks between digits stay. */
export function bareNumber(text: string): string {
  const typed = text
    .trim()
    .replace(FULL_WIDTH, (character) => character.normalize('NFKC'))
    .replace('\u2212', '-');
  return /\d/.test(typed) ? typed.replace(CURRENCY, '$1').replace(NEGATIVE, '-$1$2') : typed;
}

/** Rewrites a number as people and spreadsheets type it. One that can be read two ways is left as it is. */
export function plainNumber(text: string, hasDecimalPoint: boolean): string {
  const number = bareNumber(text);
  if (EITHER_WAY.test(number) && !hasDecimalPoint) return /\p{Sc}/u.test(text) ? text : number;
  if (POINT_GROUPS.test(number)) return number.replace(/[^-\d.]/g, '');
  return COMMA_GROUPS.test(number) ? fromDecimalComma(number) : number;
}

/** NaN for text that `plainNumber` does not make a number. */
export function typedNumber(text: string, hasDecimalPoint: boolean): number {
  const plain = plainNumber(text, hasDecimalPoint);
  return /^[-+]?[\d.]+(?:e[-+]?\d+)?$/i.test(plain) ? Number(plain) : NaN;
}

export function fromDecimalComma(number: string): string {
  return number.replace(/[^-+\d,eE]/g, '').replace(',', '.');
}

export function fitsDecimalComma(number: string): boolean {
  return COMMA_GROUPS.test(number) || /^[-+]?\d+(?:,\d+)?(?:[eE][-+]?\d+)?$/.test(number);
}

export function fitsDecimalPoint(number: string): boolean {
  return POINT_GROUPS.test(number) || /^[-+]?(?:\d+|\d*\.\d*)(?:[eE][-+]?\d+)?$/.test(number);
}
