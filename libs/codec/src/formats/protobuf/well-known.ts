/** Types that a schema may use although the registry does not list their file. protobufjs has Google's core ones. */
export const BUILT_IN_FILES = [
  `syntax = "proto3";
  package confluent.type;
  message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }`,
  `syntax = "proto3";
  package google.type;
  message Decimal { string value = 1; }
  message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }
  message Date { int32 year = 1; int32 month = 2; int32 day = 3; }
  message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }`,
];

export const CORE_FILES = ['any', 'duration', 'empty', 'field_mask', 'struct', 'timestamp', 'wrappers'].map(
  (name) => `google/protobuf/${name}.proto`,
);

/** Any other type of these packages that has no definition is a message whose fields are not known. */
export const BUILT_IN_PACKAGE = /^\.?(google|confluent)\./;

/** A message that a path may end at, since it stands for one value. A wrapper's is its field `value`. */
export type Meaning = 'timestamp' | 'decimal' | 'wrapper';

export function meaningOf(name: string): Meaning | undefined {
  if (name === 'google.protobuf.Timestamp') return 'timestamp';
  if (name === 'confluent.type.Decimal') return 'decimal';
  const wraps = /^google\.(protobuf\.(Double|Float|U?Int32|U?Int64|Bool|String|Bytes)Value|type\.Decimal)$/;
  return wraps.test(name) ? 'wrapper' : undefined;
}
