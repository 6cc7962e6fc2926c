import { element } from '../../../plots/browser/dom';
import { setChildren } from './content';

export interface Column<Row> {
  readonly title: string;
  readonly cell: (row: Row) => Node | string;
  /** Only prose may break across lines. */
  readonly kind?: 'number' | 'prose';
  readonly tone?: (row: Row) => string;
}

export function showTable<Row>(table: Element, rows: readonly Row[], columns: readonly Column<Row>[]): void {
  const head = columns.map(({ title, kind = '' }) => element('th', kind, title));
  const cellsOf = (row: Row): Node[] =>
    columns.map(({ title, cell, kind = '', tone }) => {
      const node = element('td', `${kind} ${tone?.(row) ?? ''}`, cell(row));
      // A narrow screen has no room for columns, so there each cell shows its own title.
      node.dataset.title = title;
      return node;
    });
  const lines = rows.length === 0 ? [] : [head, ...rows.map(cellsOf)];
  setChildren(
    table,
    lines.map((cells) => element('tr', '', ...cells)),
  );
}
