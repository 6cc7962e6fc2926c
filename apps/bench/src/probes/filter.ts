import { BloomFilter, CuckooFilter, type FilterKind } from '@ticksieve/engine';

export interface FilterJob {
  readonly kind: FilterKind;
  readonly ids: number;
  readonly bitsPerId: number;
}

export type FilterFigures = {
  readonly bitsPerId: number;
  readonly falsePositivePercent: number;
  readonly falseNegatives: number;
  readonly addNs: number;
  readonly presentLookupNs: number;
  readonly absentLookupNs: number;
};

const { kind, ids, bitsPerId } = JSON.parse(process.argv[2]) as FilterJob;
const filter = (kind === 'bloom' ? BloomFilter : CuckooFilter).sizedFor(ids, bitsPerId);

/** A bijection that stands in for an id's hash, so the probes for absent ids are never of an added one. */
function scramble(value: number): number {
  value = Math.imul(value ^ (value >>> 16), 0x21f0aaad);
  value = Math.imul(value ^ (value >>> 15), 0x735a2d97);
  return value ^ (value >>> 15);
}

function addAll(): void {
  for (let id = 0; id < ids; id++) filter.add(scramble(id), scramble(~id));
}

function countHeld(from: number): number {
  let held = 0;
  for (let id = from; id < from + ids; id++) if (filter.mayHold(scramble(id), scramble(~id))) held++;
  return held;
}

function timed<T>(work: () => T): [result: T, ns: number] {
  const startMs = performance.now();
  const result = work();
  return [result, (1e6 * (performance.now() - startMs)) / ids];
}

const [, addNs] = timed(addAll);
const [present, presentLookupNs] = timed(() => countHeld(0));
const [falsePositives, absentLookupNs] = timed(() => countHeld(ids));
const figures: FilterFigures = {
  bitsPerId: (8 * filter.bytes) / ids,
  falsePositivePercent: (100 * falsePositives) / ids,
  falseNegatives: ids - present,
  addNs,
  presentLookupNs,
  absentLookupNs,
};
console.log(JSON.stringify(figures));
