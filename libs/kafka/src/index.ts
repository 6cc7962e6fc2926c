export { openLog } from './log';
export * from './settings';
