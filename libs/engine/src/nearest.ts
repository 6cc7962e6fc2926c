import { distance } from 'fastest-levenshtein';

/** The candidate that a mistyped word most likely stands for. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const fold = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, '');
  const cost = (name: string): number => {
    const [a, b] = [fold(word), fold(name)];
    return a.startsWith(b) || b.startsWith(a) ? Math.min(1.5, distance(a, b)) : distance(a, b);
  };
  return candidates.toSorted((a, b) => cost(a) - cost(b))[0];
}

/** A sentence to append, with a space before it. Empty where nothing is known. */
export function didYouMean(word: string, known: readonly string[]): string {
  return known.length === 0 ? '' : ` Did you mean ${JSON.stringify(nearest(word, known))}?`;
}
