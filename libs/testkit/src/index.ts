export * from './broker/index';
export { findChromium, launchChromium, newWatchedPage, PHONE } from './browser';
export { findProgram } from './programs';
export { sampleStatus } from './sample-status';
export { PYTHON_SCHEMAS, pythonRecord } from './python-records';
export { installPythonPackages, pythonPackages } from './python';
