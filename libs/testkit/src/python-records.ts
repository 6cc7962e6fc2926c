import WRITTEN from './fixtures/confluent-python/records.json';

export interface PythonSchema {
  readonly id: number;
  readonly guid: string;
  readonly subject: string;
  readonly schemaType: string;
  /** As Python registered it. For Protobuf that is a file descriptor in base64. */
  readonly schema: string;
  /** The `.proto` file, which some registries return instead. */
  readonly text: string | null;
  readonly references: readonly { name: string; subject: string; version: number }[];
}

/** What the serializers of Python's `confluent-kafka` registered. Each comes after those that it refers to. */
export const PYTHON_SCHEMAS: readonly PythonSchema[] = WRITTEN.schemas;

/** A record that they wrote. `schemaHeader` is the value of its header `__value_schema_id`. */
export function pythonRecord(name: keyof typeof WRITTEN.records): { value: Buffer; schemaHeader?: Buffer } {
  const { value, schemaHeader }: { value: string; schemaHeader?: string } = WRITTEN.records[name];
  return {
    value: Buffer.from(value, 'base64'),
    schemaHeader: schemaHeader === undefined ? undefined : Buffer.from(schemaHeader, 'base64'),
  };
}
