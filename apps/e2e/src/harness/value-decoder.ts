import avro, { type Type } from 'avsc';

export type Decoded = Record<string, unknown>;

/** Reads values with plain avsc and `JSON.parse`, so that no code of the product's checks the product. */
export class ValueDecoder {
  readonly #types = new Map<number, Type>();

  constructor(readonly registryUrl: string) {}

  async decode(value: Buffer): Promise<Decoded> {
    if (value[0] !== 0) return JSON.parse(value.toString()) as Decoded;
    const id = value.readInt32BE(1);
    return (this.#types.get(id) ?? (await this.#fetch(id))).fromBuffer(value.subarray(5)) as Decoded;
  }

  async #fetch(id: number): Promise<Type> {
    const { schema } = (await (await fetch(`${this.registryUrl}/schemas/ids/${id}`)).json()) as {
      schema: string;
    };
    const type = avro.Type.forSchema(JSON.parse(schema));
    this.#types.set(id, type);
    return type;
  }
}

/** Registers the schema as a foreign producer would, and returns its encoder. */
export async function avroEncoder(
  registryUrl: string,
  topic: string,
  schema: object,
): Promise<(value: object) => Buffer> {
  const answer = await fetch(`${registryUrl}/subjects/${topic}-value/versions`, {
    method: 'POST',
    headers: { 'content-type': 'application/vnd.schemaregistry.v1+json' },
    body: JSON.stringify({ schema: JSON.stringify(schema) }),
  });
  if (!answer.ok) throw new Error(`the registry refused a schema: ${await answer.text()}`);
  const prefix = Buffer.alloc(5);
  prefix.writeInt32BE(((await answer.json()) as { id: number }).id, 1);
  const type = avro.Type.forSchema(schema as avro.Schema);
  return (value) => Buffer.concat([prefix, type.toBuffer(value)]);
}
