export { compareEvents, compareFeatures } from './compare';
export type * from './model';
export { Oracle } from './oracle';
