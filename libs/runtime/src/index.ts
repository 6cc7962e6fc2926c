export * from './ports/codec';
export * from './ports/log';
export * from './ports/records';
export * from './ports/store';
export * from './ports/host';
export * from './ports/probe';
export { addCounts, countVerdicts, NO_COUNTS, type Counts, type VerdictCounts } from './counts';
export * from './headers';
export { ticksOf } from './lists/list-cursor';
export { loadNative } from './native-module';
export * from './queries/inspection';
export * from './partitioners';
export * from './settings';
export * from './varint';
export { startRuntime } from './instance';
export { checkStoredState, storedSettings, type Start } from './preflight';
export { inputMissing } from './refusals';
export { backOffMs, Scope } from './flow/scope';
export { surveyInput, type TopicSurvey } from './routing/input-survey';
export { bySample, resolveRouting } from './routing/resolve';
export { NO_CHOICE, partitionerOf, type Route } from './routing/route';
export { storedRoute } from './routing/stored-route';
export { passOn } from './task/outputs';
export { preload } from './admin/preload';
export { resetApp, type ResetOptions } from './admin/reset';
export { CUT_SHORT, writeWithin } from './task/rejections';
export {
  describe as describeTopic,
  type Topic,
  KEEP_EVERY_RECORD,
  prepareTopics,
  recordBytesOf,
  repartitionTopicName,
  sizeWarnings,
  stateTopicName,
  topicsOf,
} from './topology';
