export * from './bytes';
export * from './tick/copy';
export * from './decimal';
export * from './errors';
export * from './expression';
export { hashBytes } from './hash';
export type { SymbolQuery } from './listing';
export * from './nearest';
export * from './tick/plain-tick';
export * from './reports';
export * from './results';
export * from './settings';
export * from './tick/batch';
export * from './tick/carried';
export * from './tick/compile';
export * from './tick/fields';
export * from './tick/merge-order';
export * from './tick/time-zone';
export * from './tick/validate';
export * from './work';
export { BloomFilter } from './ids/bloom-filter';
export { CuckooFilter } from './ids/cuckoo-filter';
export type { Filter } from './ids/filter';
export * from './engine';
export { checkSettings } from './features/check-settings';
export * from './features/warm-up';
export { SettingError } from './features/setting-error';
export * from './ids/id-set';
export {
  QUOTE_FUNCTIONS,
  TRADE_FUNCTIONS,
  type QuoteFunction,
  type TradeFunction,
} from './features/functions';
export * from './limits';
export { isLogPage } from './state/format';
