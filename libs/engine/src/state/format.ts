import { SieveError } from '../errors';

/**
 * Every page starts with these two bytes, the version and then the type. Numbers are little-endian. No release has
 * written version 2.
 */
export const PAGE_VERSION = 3;

export const PageType = {
  Root: 1,
  Directory: 2,
  Symbol: 3,
  Leaf: 4,
  Gaps: 5,
  JournalRoot: 6,
  Journal: 7,
  IndexRoot: 8,
  Branch: 9,
  Quotes: 10,
  Revisions: 11,
  PackedSymbol: 12,
  Model: 13,
  Retired: 14,
  Findings: 15,
  Sources: 16,
} as const;

export function damaged(key: string, fault: string): SieveError {
  return new SieveError('rebuild', 'state_damaged', `State page ${key} is damaged: ${fault}.`);
}

/** Numbers in keys have a fixed width, so that the store sees them rise. */
export const keyDigits = (number: number, width: number): string => number.toString(36).padStart(width, '0');

const LOG_PAGE_KEY = /^(?:i[0-9a-z]{7}|[xf][0-9a-z]{7}\.[0-9a-z]{4})$/;

/**
 * True for the pages of the journal and of its sealed index tables and filters. They are written once and
 * deleted roughly in the same order, and keys that share a first letter rise, so a store can append them to files.
 */
export const isLogPage = (key: string): boolean => LOG_PAGE_KEY.test(key);
