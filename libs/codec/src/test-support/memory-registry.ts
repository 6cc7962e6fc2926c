import avsc from 'avsc';
import { Registry, type StoredSchema } from '../registry/registry';

/** For tests of decoding. The client itself is tested against a real registry. */
export class MemoryRegistry extends Registry {
  readonly schemas: string[] = [];
  readonly subjects: Record<string, number[]> = {};
  /** The type of all the registry's schemas. */
  schemaType: string | undefined;
  failure: Error | undefined;

  constructor(schemaWaitMs = 0) {
    super({ url: 'http://127.0.0.1', schemaWaitMs });
  }

  override async schema(id: number | string): Promise<StoredSchema | undefined> {
    if (this.failure) throw this.failure;
    const schema = this.schemas[Number(id) - 1];
    return schema === undefined ? undefined : { schema, schemaType: this.schemaType };
  }

  /** Every schema counts as a version of every subject. */
  override async versions() {
    return this.schemas.map((schema, at) => ({ schema, id: at + 1, schemaType: this.schemaType }));
  }

  override async latest() {
    return (await this.versions()).at(-1);
  }

  override async register(subject: string, schema: string) {
    const id = this.idOf(schema);
    (this.subjects[subject] ??= []).push(id);
    return id;
  }

  idOf(schema: string) {
    return this.schemas.indexOf(schema) + 1 || this.schemas.push(schema);
  }

  /** Frames what avsc writes. */
  writer(schema: object, options?: object) {
    const id = this.idOf(JSON.stringify(schema));
    const type = avsc.Type.forSchema(schema as any, { typeHook: anyLongs, ...options });
    return (value: unknown) => frame(id, type.toBuffer(value));
  }

  read(value: Buffer) {
    const schema = JSON.parse(this.schemas[value.readInt32BE(1) - 1]);
    return avsc.Type.forSchema(schema, { typeHook: anyLongs }).fromBuffer(value.subarray(5));
  }
}

/** Takes numbers and BigInts, and gives BigInts. */
const ANY_LONG = avsc.types.LongType.__with({
  fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
  toBuffer: (value: bigint | number) => Buffer.from(BigInt64Array.of(BigInt(value)).buffer),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value: unknown) => typeof value === 'bigint' || Number.isInteger(value),
  compare: (a: bigint, b: bigint) => Math.sign(Number(a - b)),
});

export const anyLongs = (schema: any) => (schema.type === 'long' ? ANY_LONG : undefined);

export function frame(id: number, body: Buffer) {
  const head = Buffer.alloc(5);
  head.writeInt32BE(id, 1);
  return Buffer.concat([head, body]);
}

export function recordSchema(fields: Record<string, unknown>, name = 'Trade') {
  return { type: 'record', name, fields: Object.entries(fields).map(([key, type]) => ({ name: key, type })) };
}
