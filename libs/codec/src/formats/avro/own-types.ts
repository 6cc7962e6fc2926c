import type { Type } from 'avsc';
import { avsc } from '../../libraries';

/**
 * Returns avsc's type for one of this product's schemas. It replaces avsc's long, which refuses the highest sequence
 * numbers.
 */
export function ownType(schema: string): Type {
  const long = avsc().types.LongType.__with({
    fromBuffer: (bytes: Buffer) => Number(bytes.readBigInt64LE()),
    toBuffer(value: number) {
      const bytes = Buffer.allocUnsafe(8);
      bytes.writeBigInt64LE(BigInt(value));
      return bytes;
    },
    fromJSON: Number,
    toJSON: Number,
    isValid: Number.isInteger,
    compare: (a: number, b: number) => Math.sign(a - b),
  });
  return avsc().Type.forSchema(JSON.parse(schema), { registry: { long } });
}
