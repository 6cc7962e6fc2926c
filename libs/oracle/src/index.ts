export { compareEvents, compareFeatures } from './compare';
export { Interpreter } from './interpreter';
export { isTrue, numberOf, type Plain } from './language';
export type * from './model';
export { Oracle } from './oracle';
