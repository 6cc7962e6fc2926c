import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { InputSettings } from '../input-settings';
import { reaches } from '../mapping/lists';
import { missingColumns } from '../mapping/missing-columns';
import type { Plan } from '../mapping/plan';
import { cellsFor } from '../mapping/record-mapper';
import { RowMapper } from '../mapping/row-mapper';
import type { RowSource } from './record-source';

export interface FileInput extends InputSettings {
  readonly topic?: string;
}

export interface Choice {
  /** The inputs that may read a record, in the order in which they are tried. */
  readonly indexes: readonly number[];
  /** The one that fits best, whose names find a CSV header. */
  readonly closest: number;
  readonly doubt?: string;
}

/**
 * Chooses the inputs that read a file: all those with a `when`, and one of the others. Of the others it prefers the one
 * that lacks the fewest columns in the file, then one whose topic is in the file's name, then the one that finds the
 * most columns, and then the first. `doubt` is set where only the order decided.
 */
export function chooseInputs(
  name: string,
  inputs: readonly FileInput[],
  plans: readonly Plan[],
  sourceFor: (index: number) => RowSource,
): Choice {
  if (inputs.length === 1) return { indexes: [0], closest: 0 };
  const hasHeader = sourceFor(0).format !== 'jsonl';
  const fits = inputs.map((input, index) => {
    const { topic = '' } = input;
    const named = basename(name).includes(topic) ? topic.length : 0;
    return { index, named, ...fitOf(input, plans[index], sourceFor(index)) };
  });
  type Fit = (typeof fits)[number];
  const compare = (a: Fit, b: Fit): number => a.lacking - b.lacking || b.named - a.named || b.found - a.found;
  const [closest] = fits.sort(compare);
  const hasWhen = ({ index }: Fit): boolean => plans[index].when !== undefined;
  const [best, ...others] = fits.filter((fit) => !hasWhen(fit));
  const mappingOf = ({ index }: Fit): object => ({
    ...inputs[index],
    topic: undefined,
    format: undefined,
    entry: undefined,
  });
  const rival = others.find(
    (other) => compare(best, other) === 0 && !isDeepStrictEqual(mappingOf(best), mappingOf(other)),
  );
  const doubt =
    rival &&
    `${name} fits the inputs for both ${inputs[best.index].topic} and ${inputs[rival.index].topic}, and was read as the first. To choose, put the topic in the file's name.`;
  // A header shows which entries are about some other kind of file.
  const isForeign = (fit: Fit): boolean =>
    hasHeader &&
    fit.lacking > closest.lacking &&
    inputs[fit.index].topic !== inputs[closest.index].topic &&
    !fit.decides;
  // An entry that would take every record, and does not fit the file, must not hide the entries after it.
  const rank = (fit: Fit): number => (!hasWhen(fit) && compare(closest, fit) < 0 ? inputs.length : fit.index);
  const chosen = fits.filter((fit) => (hasWhen(fit) || fit === best) && !isForeign(fit));
  const indexes = chosen.sort((a, b) => rank(a) - rank(b)).map(({ index }) => index);
  return { indexes, closest: closest.index, doubt: best === closest ? doubt : undefined };
}

function fitOf(
  { constants }: InputSettings,
  plan: Plan,
  source: RowSource,
): { lacking: number; found: number; decides: boolean } {
  const cells = cellsFor([plan]);
  const columns = source.columns();
  // Any path may turn up in JSON, so its first records stand in for a header.
  const layout =
    source.format !== 'jsonl'
      ? source.bind(plan.paths, cells)
      : plan.paths.map((path) => (columns.some((column) => reaches(path, column)) ? {} : undefined));
  const mapper = new RowMapper(plan, layout, cells);
  const hasQuotes = mapper.readers.some(
    ({ field, possible }) => possible && (field === 'bid' || field === 'ask'),
  );
  const wantsQuotes = String(constants?.kind).toUpperCase() === 'QUOTE';
  return {
    lacking: missingColumns(mapper).length + Number(wantsQuotes && !hasQuotes),
    found: layout.filter(Boolean).length,
    decides: plan.when?.inputs.every((slot) => layout[slot]) ?? false,
  };
}
