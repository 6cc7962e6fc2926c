import { SieveError } from '../errors';

/** Where a setting is in the configuration file, such as `['features', 2, 'where']`. */
export type SettingPlace = readonly (string | number)[];

/** A wrong setting. Whoever has the file can turn its place into a line. */
export class SettingError extends SieveError {
  constructor(
    readonly place: SettingPlace,
    message: string,
  ) {
    super('usage', 'bad_settings', message);
  }
}

export function demand(condition: boolean, place: SettingPlace, message: string): void {
  if (!condition) throw new SettingError(place, message);
}
