import type { Counts } from '@ticksieve/runtime';
import { formatCount } from '../printable';

type Line = readonly [name: string, count: number];

function linesOf({
  read,
  accepted,
  duplicate,
  skipped,
  unidentified,
  rejected,
  events,
  bars,
}: Counts): Line[] {
  const parts = (counts: Readonly<Record<string, number>>): Line[] =>
    Object.entries(counts).map(([name, count]) => [`  ${name}`, count]);
  const total = (counts: Readonly<Record<string, number>>): number =>
    Object.values(counts).reduce((sum, count) => sum + count, 0);
  return [
    ['read', read],
    ['accepted', accepted],
    ...parts(unidentified > 0 ? { unidentified } : {}),
    ['duplicate', duplicate],
    ['skipped', skipped],
    ['rejected', total(rejected)],
    ...parts(rejected),
    ['events', total(events)],
    ...parts(events),
    ...(bars > 0 ? [['bars', bars] as const] : []),
  ];
}

function addNamed(all: readonly Readonly<Record<string, number>>[]): Record<string, number> {
  const sums: Record<string, number> = {};
  for (const [name, count] of all.flatMap(Object.entries)) sums[name] = (sums[name] ?? 0) + count;
  return sums;
}

/** What the workers have committed, added up, for a person. */
export function describeCounts(all: readonly Counts[]): string {
  const sum = (key: Exclude<keyof Counts, 'rejected' | 'events'>): number =>
    all.reduce((total, each) => total + each[key], 0);
  const counts: Counts = {
    read: sum('read'),
    accepted: sum('accepted'),
    duplicate: sum('duplicate'),
    skipped: sum('skipped'),
    unidentified: sum('unidentified'),
    refreshes: sum('refreshes'),
    bars: sum('bars'),
    rejected: addNamed(all.map(({ rejected }) => rejected)),
    events: addNamed(all.map(({ events }) => events)),
  };
  return countTable(linesOf(counts));
}

export function countTable(lines: readonly Line[]): string {
  const nameWidth = Math.max(...lines.map(([name]) => name.length));
  const countWidth = Math.max(...lines.map(([, count]) => formatCount(count).length));
  return lines
    .map(([name, count]) => `${name.padEnd(nameWidth)}  ${formatCount(count).padStart(countWidth)}\n`)
    .join('');
}
