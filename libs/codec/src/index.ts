export * from './input-settings';
