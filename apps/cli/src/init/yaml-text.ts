/** One line of a mapping. */
export interface Setting {
  readonly section?: 'fields' | 'constants' | 'values';
  readonly key: string;
  /** As YAML. */
  readonly value: string;
  /** The columns that it reads. */
  readonly columns?: readonly string[];
  readonly note?: string;
  /** What the sample cannot settle. The value is then only a proposal. */
  readonly doubt?: string;
}

const RESERVED = /^(true|false|null|in|this|abs|min|max|sqrt|ln|pow|floor|has|col)(\.|$)/;

/** Text from the input as one YAML scalar, which can neither end its line nor name a variable. */
export function quote(text: string): string {
  if (/^[\p{L}_][\p{L}\w.*]*$|^\$(key|timestamp)$/u.test(text) && text !== 'null') return text;
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(/[\p{C}\p{Zl}\p{Zp}\u00A0\uFFFD]|\$(?=\{)/gu, (character) =>
    character.split('').map(escape).join(''),
  );
}

export function quoteAll(items: readonly string[]): string {
  return items.map(quote).join(', ');
}

/** Text from the input as a literal in an expression. */
export function literal(text: string): string {
  return `'${text.replace(/[\\']/g, '\\$&').replace(/\n/g, '\\n').replace(/\r/g, '\\r')}'`;
}

/** A column in an expression. */
export function reference(column: string): string {
  const plain = /^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$/.test(column) && !RESERVED.test(column);
  return plain ? column : `col(${literal(column)})`;
}

export function field(key: string, columns: string | readonly string[], doubt?: string): Setting {
  const all = [columns].flat();
  const value = all.length === 1 ? quote(all[0]) : `[${quoteAll(all)}]`;
  return { section: 'fields', key, value, columns: all, doubt };
}

export function computedField(key: string, expression: string, columns: string[], doubt?: string): Setting {
  return { section: 'fields', key, value: `{ expr: ${quote(expression)} }`, columns, doubt };
}

export function missingField(key: string): Setting {
  return { section: 'fields', key, value: 'column', doubt: 'No column has a usual name for it. Name one.' };
}
