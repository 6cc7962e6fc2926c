import { runProbe } from '../measure/probe';
import type { FilterFigures, FilterJob } from '../probes/filter';
import type { Row, Session, Tables } from '../suite';

/** Just under 12 and 17, since a filter rounds its size up. */
const BITS_PER_ID = [11.9, 16.9];

export async function filtersSuite(session: Session): Promise<Tables> {
  const ids = session.sized(10_000_000, 50_000);
  const filters: Row[] = [];
  for (const kind of ['bloom', 'cuckoo'] as const) {
    for (const bitsPerId of BITS_PER_ID) {
      const figures = await runProbe<FilterFigures>('filter', { kind, ids, bitsPerId } satisfies FilterJob);
      if (figures.falseNegatives > 0)
        throw new Error(`the ${kind} filter lost ${figures.falseNegatives} ids`);
      filters.push(session.note({ filter: kind, ids, ...figures }));
    }
  }
  return { filters };
}
