import { NO_CHOICE, PARTITIONERS, type Partitioner, type RuntimeSettings } from '@ticksieve/runtime';
import type { Chance } from './chance';
import { drawEditions } from './editions';

/** One sorts before the first input's name and one after it, since names decide between equal times. */
const MORE_INPUTS = ['quotes', 'trades'];

/**
 * - `steady`: one live topic.
 * - `backlog`: all input is there before the first instance starts, and is merged.
 * - `topics`: several live topics.
 * - `added`: a deploy adds topics under existing state.
 * - `growth`: an input gains partitions.
 * - `chosen`: one live topic, for which the app has to choose a partitioner.
 */
export const PLOT_NAMES = ['steady', 'backlog', 'topics', 'added', 'growth', 'chosen'] as const;
export type PlotName = (typeof PLOT_NAMES)[number];

/** How the feed handlers place ticks, where the app is not told. Each tick takes any of them. */
export type Producers = readonly (Partitioner | 'unkeyed')[];

/** What happens in a run, besides its faults. */
export interface Plot {
  readonly name: PlotName;
  /** The configurations that instances start with. Each start takes any of them. */
  readonly editions: readonly RuntimeSettings[];
  /** The configurations that instances start with after the deploy that the plot calls for. */
  readonly later: readonly RuntimeSettings[];
  /** Where set, the run has to end with one of these configurations. */
  readonly last?: readonly RuntimeSettings[];
  readonly moreInputs: readonly string[];
  readonly producers?: Producers;
}

export function drawPlotName(chance: Chance): PlotName {
  const name = chance.pick(['steady', 'backlog', 'topics', 'added', 'growth', 'steady', 'steady'] as const);
  return name === 'steady' && chance.odds(1 / 3) ? 'chosen' : name;
}

export function drawPlot(name: PlotName, chance: Chance): Plot {
  const drawn = drawEditions(chance);
  if (name === 'steady') return { name, editions: drawn, later: drawn, moreInputs: [] };
  if (name === 'chosen') return drawChosen(drawn, chance);
  const repartition = chance.odds(name === 'backlog' || name === 'growth' ? 0.4 : 0.15);
  const mayBeOne = name === 'growth' || (name === 'backlog' && repartition);
  const moreInputs = MORE_INPUTS.slice(0, chance.pick(mayBeOne ? [0, 0, 1] : [1, 1, 2]));
  const patienceMs = chance.pick([0, 20, 100]);
  const editions = drawn
    // The order of a backlog depends on the horizon.
    .filter(({ engine }) => name !== 'backlog' || engine === drawn[0].engine)
    .map((edition) => ({
      ...edition,
      repartition,
      patienceMs,
      moreInputs: name === 'added' ? [] : moreInputs,
    }));
  const change =
    name === 'added' ? { moreInputs } : name === 'growth' && !repartition && { repartition: true };
  const later = change ? editions.map((edition) => ({ ...edition, ...change })) : editions;
  return { name, editions, later, moreInputs };
}

function drawChosen(drawn: readonly RuntimeSettings[], chance: Chance): Plot {
  const routed = (repartition: boolean): RuntimeSettings[] =>
    drawn.map((edition) => ({ ...edition, partitioner: 'murmur2', choice: NO_CHOICE, repartition }));
  const producers = chance.pick<Producers>([['murmur2'], ['crc32'], ['unkeyed'], PARTITIONERS]);
  return { name: 'chosen', editions: routed(false), later: routed(true), moreInputs: [], producers };
}
