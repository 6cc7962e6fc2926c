export * from './ports/codec';
export * from './ports/log';
export * from './ports/records';
export * from './ports/store';
