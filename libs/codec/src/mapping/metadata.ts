import { SieveError } from '@ticksieve/engine';
import { entriesOf, type InputSettings } from '../input-settings';
import { makePlans, type Plan } from './plan';

/** The paths that name a Kafka record's key and timestamp, and nothing in its value. */
export const KEY_PATH = '$key';
export const TIMESTAMP_PATH = '$timestamp';

export function isMetadata(path: string): boolean {
  return path === KEY_PATH || path === TIMESTAMP_PATH;
}

export function refuseMetadata({ paths }: Pick<Plan, 'paths'>, file: string): void {
  const path = paths.find(isMetadata);
  if (path === undefined) return;
  const message = `${path} is the ${path.slice(1)} of a Kafka record, and ${file} is a file. Name a column in its place.`;
  throw new SieveError('usage', 'input_mapping', message);
}

export function readsPath(input: InputSettings, path: string): boolean {
  return makePlans(entriesOf(input))[0].paths.includes(path);
}

/** False where a record's value, keyed by its symbol and stamped anew, would not give its one tick again. */
export function passesOnWhole(input: InputSettings): boolean {
  const [{ list, paths }, ...others] = makePlans(entriesOf(input));
  if (others.length > 0 || list >= 0 || paths.includes(TIMESTAMP_PATH)) return false;
  if (!paths.includes(KEY_PATH)) return true;
  const symbol = [input.fields?.symbol].flat();
  return symbol.length === 1 && symbol[0] === KEY_PATH && !input.values?.symbol;
}
