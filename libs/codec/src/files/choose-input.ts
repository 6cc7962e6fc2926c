import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { InputSettings } from '../input-settings';
import { reaches } from '../mapping/lists';
import { missingColumns } from '../mapping/missing-columns';
import type { Plan } from '../mapping/plan';
import { cellsFor } from '../mapping/record-mapper';
import { RowMapper } from '../mapping/row-mapper';
import type { RecordSource } from './record-source';

export interface FileInput extends InputSettings {
  readonly topic?: string;
}

/**
 * Chooses the input that reads a file: the one that lacks the fewest columns in it, then one whose topic is in the
 * file's name, then the one that finds the most columns, and then the first. `doubt` says where it came to that.
 */
export function chooseInput(
  inputs: readonly FileInput[],
  plans: readonly Plan[],
  sourceFor: (index: number) => RecordSource,
): { index: number; doubt?: string } {
  if (inputs.length === 1) return { index: 0 };
  const { name } = sourceFor(0).lines.source;
  const fits = inputs.map((input, index) => {
    const { topic = '' } = input;
    const named = basename(name).includes(topic) ? topic.length : 0;
    return { index, named, ...fitOf(input, plans[index], sourceFor(index)) };
  });
  type Fit = (typeof fits)[number];
  const compare = (a: Fit, b: Fit): number => a.lacking - b.lacking || b.named - a.named || b.found - a.found;
  const [best, ...others] = fits.sort(compare);
  const mappingOf = ({ index }: Fit): object => ({ ...inputs[index], topic: undefined, format: undefined });
  const rival = others.find(
    (other) => compare(best, other) === 0 && !isDeepStrictEqual(mappingOf(best), mappingOf(other)),
  );
  const doubt =
    rival &&
    `${name} fits the inputs for both ${inputs[best.index].topic} and ${inputs[rival.index].topic}, and was read as the first. To choose, put the topic in the file's name.`;
  return { index: best.index, doubt };
}

function fitOf(
  { constants }: InputSettings,
  plan: Plan,
  source: RecordSource,
): { lacking: number; found: number } {
  const cells = cellsFor([plan]);
  const columns = source.columns();
  // Any path may turn up in JSON, so its first records stand in for a header.
  const layout =
    source.format === 'csv'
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
  };
}
