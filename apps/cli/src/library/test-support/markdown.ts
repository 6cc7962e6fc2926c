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

/** A table's rows, as cells by column. */
export function tableOf(text: string): Record<string, string>[] {
  const cellsOf = (line: string) =>
    line
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim());
  const [header, , ...rows] = text
    .split('\n')
    .filter((line) => line.startsWith('|'))
    .map(cellsOf);
  return rows.map((cells) => Object.fromEntries(header.map((name, at) => [name, cells[at]])));
}
