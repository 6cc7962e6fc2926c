/** A record or a part of one, cut down to a bounded size. Every scalar is its text, and null is empty. */
export type SampleValue = string | SampleValue[] | Map<string, SampleValue>;

const MOST_CHARACTERS = 100;
const MOST_ELEMENTS = 50;
const MOST_DEPTH = 12;
export const MOST_SAMPLED_KEYS = 500;
/** Beyond this many values in a record, a list keeps only its first element and an object its first keys. */
const MOST_VALUES = 5000;
const FEWEST_KEYS = 20;

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|(-?\d[\d.eE+-]*)/g;

/** A slice would keep the whole of a long text alive, so the start is copied. */
export function sampleText(text: string): string {
  return text.length > MOST_CHARACTERS ? Buffer.from(text.slice(0, MOST_CHARACTERS)).toString() : text;
}

/** Undefined unless the text is a JSON object or list. Numbers keep every digit. */
export function sampleJson(text: string): SampleValue | undefined {
  let values = 0;
  const cut = (value: unknown, depth: number): SampleValue => {
    if (value === null || depth > MOST_DEPTH || ++values > 2 * MOST_VALUES) return '';
    if (typeof value !== 'object') return sampleText(String(value as string | boolean));
    const full = values > MOST_VALUES;
    if (Array.isArray(value))
      return value.slice(0, full ? 1 : MOST_ELEMENTS).map((item) => cut(item, depth + 1));
    const keys = Object.keys(value).slice(0, full ? FEWEST_KEYS : MOST_SAMPLED_KEYS);
    return new Map(
      keys.map((key) => [sampleText(key), cut((value as Record<string, unknown>)[key], depth + 1)]),
    );
  };
  try {
    const quoted = text.replace(STRING_OR_NUMBER, (token, number?: string) =>
      number ? `"${token}"` : token,
    );
    const record = cut(JSON.parse(quoted), 0);
    return typeof record === 'string' ? undefined : record;
  } catch {
    return undefined;
  }
}
