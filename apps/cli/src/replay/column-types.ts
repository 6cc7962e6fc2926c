import type { Config } from '../config';
import { outputColumns, outputNames } from './outputs';

/** pandas and DuckDB both know these names. */
const TYPE_NAMES = { text: 'string', number: 'double', integer: 'Int64', time: 'Int64' };

/** JSON with each file's columns, because text cannot show the type of an empty column or of a symbol like 000001. */
export function describeTypes({ engine: { features, extra = [] }, carry, barsTopic }: Config): string {
  const columns = outputColumns({ featureNames: features.map(({ name }) => name), carry, extra });
  const files = outputNames(Boolean(barsTopic)).map((file) => [
    file,
    Object.fromEntries(columns[file].map(({ name, type }) => [name, TYPE_NAMES[type]])),
  ]);
  return `${JSON.stringify(Object.fromEntries(files), null, 2)}\n`;
}
