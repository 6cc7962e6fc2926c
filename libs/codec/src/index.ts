export { formatOf as schemaFormatOf } from './formats/schema-formats';
export { latestRecordName } from './topics/record-name';
export { Registry, subjectOf, type RegistrySettings, type StoredSchema } from './registry/registry';
export {
  BAR_SCHEMA,
  EVENT_SCHEMA,
  featuresSchema,
  REJECTED_SCHEMA,
  tickSchema,
} from './formats/avro/schemas';
export type { FileInput } from './files/choose-input';
export { BATCH_CHUNK_BYTES } from './files/byte-source';
export { openKeyedFile, type KeyedFile } from './files/keyed-file';
export type { FileOptions } from './files/open-source';
export { sampleFile } from './files/sample-file';
export { sampleJson, sampleText, type SampleValue } from './files/sample-value';
export { openTickFile, type TickFile } from './files/tick-file';
export { SchemaIdReader, type SchemaId } from './registry/schema-id';
export * from './input-settings';
export { copyTick } from '@ticksieve/engine';
export { extraFieldsOf, underOwnNames } from './mapping/extra-fields';
export { parseFieldName } from './mapping/fields';
export { passesOnWhole, readsPath, TIMESTAMP_PATH } from './mapping/metadata';
export { checkInputSettings } from './mapping/plan';
export { featureColumns, tickColumns, type TickColumn, type TypedColumn } from './files/output-columns';
export { createParquetTable, type TableWriter } from './files/open-parquet';
export { recordRows } from './text/record-rows';
export { csvLine } from './text/row-style';
export { featureRows, tickRows, type FeatureRows, type TickRows } from './text/rows';
export { TextBuffer } from './text/text-buffer';
export {
  carriesSequence,
  ELEMENT_HEADER,
  MARKER_HEADER,
  REDRIVEN_HEADER,
  TIMESTAMP_HEADER,
} from './topics/marker';
export {
  createOutputEncoder,
  createRejectedEncoder,
  type OutputEncoderOptions,
} from './topics/output-encoder';
export { parseRejectedJson, rejectedRecord, type RejectedRecord } from './topics/rejected-record';
export {
  checkTopicSchema,
  MOST_INPUTS,
  createTickDecoder,
  type TickDecoderOptions,
} from './topics/tick-decoder';
export { createTickEncoder, type TickEncoder, type TickEncoderOptions } from './topics/tick-encoder';
export { createValuePrinter, type ValuePrinter } from './topics/value-printer';
