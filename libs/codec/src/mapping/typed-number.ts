const FULL_WIDTH = /[\uff0b-\uff19]/g;
const NEGATIVE = /^(?:\(([\d.]+)\)|([\d.]+)-)$/;

/** Rewrites a number as people and spreadsheets type it: `−1.5`, `(1.5)`, `1.5-`, or in full-width digits. */
export function plainNumber(text: string): string {
  return text
    .trim()
    .replace(FULL_WIDTH, (character) => character.normalize('NFKC'))
    .replace('\u2212', '-')
    .replace(NEGATIVE, '-$1$2');
}
