import { formatWhole } from '../../../plots/browser/format';

export function plural(count: number, noun: string): string {
  return `${formatWhole(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatAge(ageMs: number): string {
  const seconds = Math.floor(ageMs / 1000);
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${formatWhole(Math.floor(seconds / 3600))} h`;
}

/** An instance with no id of its own goes by a random UUID. */
export function shortName(instance: string): string {
  return instance.replace(/^(\w{8})(-\w{4}){3}-\w{12}/, '$1');
}

/** Such as `partitions 0, 1, 2, 3, 4, 5 and 42 more`. */
export function namePartitions(partitions: readonly number[]): string {
  const named = partitions.slice(0, 6);
  const more = partitions.length - named.length;
  return `partition${partitions.length === 1 ? '' : 's'} ${named.join(', ')}${more > 0 ? ` and ${more} more` : ''}`;
}
