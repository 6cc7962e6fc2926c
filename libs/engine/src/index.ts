export * from './bytes';
export * from './errors';
export * from './reports';
export * from './results';
export * from './settings';
export * from './tick-batch';
export * from './validate';
export * from './work';
