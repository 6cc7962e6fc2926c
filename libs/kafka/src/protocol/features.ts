import { Decoder, Encoder } from '../kafkajs';
import { NO_TAGS, readStructures, type Request } from './request';

const FINALIZED_FEATURES_TAG = 2;

function readFeature(from: Decoder): [name: string | null, level: number] {
  const feature: [string | null, number] = [from.readUVarIntString(), from.readInt16()];
  from.forward(2); // least level
  return feature;
}

/** Gives the level at which the cluster has finalized a feature, or 0. */
export function featureLevelRequest(feature: string): Request<number> {
  const to = new Encoder().writeInt8(NO_TAGS).writeUVarIntString('ticksieve').writeUVarIntString('0');
  // This response's header has no tags, in any version.
  const decode = (payload: Buffer): number => {
    const from = new Decoder(payload);
    if (from.readInt16() !== 0) return 0;
    readStructures(from, () => from.forward(6)); // each API's versions
    from.forward(4); // throttle time
    for (let tags = from.readUVarInt(); tags > 0; tags--) {
      const [tag, bytes] = [from.readUVarInt(), from.readUVarInt()];
      if (tag === FINALIZED_FEATURES_TAG)
        return new Map(readStructures(from, () => readFeature(from))).get(feature) ?? 0;
      from.forward(bytes);
    }
    return 0;
  };
  return { api: 'ApiVersions', version: 3, body: [to.writeInt8(NO_TAGS).buffer], decode };
}
