import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { ROOT } from '../../test-support/cli';

export function readPage(name: string): string {
  return readFileSync(resolve(ROOT, 'docs', name), 'utf8');
}

/** Each `##` section's title and text. */
export function sectionsOf(page: string): [string, string][] {
  return page
    .split(/^## /m)
    .slice(1)
    .map((text) => [text.split('\n', 1)[0], text]);
}

export function blocksOf(text: string, language: string): string[] {
  const blocks = [...text.matchAll(/^```(\w+)\n(.*?)^```$/gms)];
  return blocks.filter((block) => block[1] === language).map((block) => block[2]);
}

/** The rows of a block whose cells start under their headings, as cells by column. */
export function rowsOf(block: string): Record<string, string>[] {
  const [header, ...lines] = block.trimEnd().split('\n');
  const columns = [...header.matchAll(/\S+/g)];
  return lines.map((line) =>
    Object.fromEntries(
      columns.map((column, at) => [column[0], line.slice(column.index, columns[at + 1]?.index).trim()]),
    ),
  );
}
