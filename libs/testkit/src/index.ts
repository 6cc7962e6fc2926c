export * from './broker/index';
export { findProgram } from './programs';
export { sampleStatus } from './sample-status';
