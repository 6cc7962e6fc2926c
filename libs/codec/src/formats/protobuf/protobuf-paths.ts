import type { Layout } from '../../mapping/field-reader';
import { EACH, isPosition } from '../../mapping/lists';
import { MOST_LISTED_PATHS } from '../wanted-paths';
import type { ProtoField, ProtoMessage, ProtoNode } from './message-tree';

/** What a path leads to: a field's whole value, or with the shape `single` one element of a list or a map. */
export type Place = Pick<ProtoField, 'node' | 'shape' | 'implicit'>;

function rootOf(message: ProtoMessage): Place {
  return { node: message, shape: 'single', implicit: false };
}

function fieldsAt({ node, shape }: Place): readonly ProtoField[] {
  return shape === 'single' && node.type === 'message' ? node.fields : [];
}

function step(place: Place, name: string): Place | undefined {
  const { node, shape } = place;
  if (shape === 'single') return fieldsAt(place).find((field) => field.name === name);
  if (shape === 'map')
    return name === EACH ? undefined : { ...(node as ProtoMessage).fields[1], implicit: false };
  return name === EACH || isPosition(name) ? { node, shape: 'single', implicit: false } : undefined;
}

/** Undefined where the message has no such path. */
export function placeAt(message: ProtoMessage, path: string): Place | undefined {
  return path
    .split('.')
    .reduce<Place | undefined>((place, name) => place && step(place, name), rootOf(message));
}

/** The paths of the fields nearest to the root. A recursive message has no end of them. */
export function pathsIn(message: ProtoMessage): string[] {
  const found = [{ path: '', place: rootOf(message) }];
  for (const { path, place } of found) {
    if (found.length > MOST_LISTED_PATHS) break;
    if (place.shape === 'list') found.push({ path: `${path}.${EACH}`, place: { ...place, shape: 'single' } });
    for (const field of fieldsAt(place)) found.push({ path: `${path}.${field.name}`, place: field });
  }
  return found.slice(1).map(({ path }) => path.slice(1));
}

/** Returns the value's node for a wrapper message, and any other node as it is. */
export function unwrapped(node: ProtoNode): ProtoNode {
  return node.type === 'message' && node.meaning === 'wrapper' ? node.fields[0].node : node;
}

export function layoutOf(message: ProtoMessage, paths: readonly string[]): Layout {
  return paths.map((path) => {
    const place = placeAt(message, path);
    if (place === undefined) return undefined;
    const { node, implicit } = place;
    const isTime = node.type === 'message' && node.meaning === 'timestamp';
    return isTime ? { time: { unit: 'ns', local: false } } : { zeroMayBeUnset: implicit };
  });
}

/** The path in `message` that has the field numbers and types which `path` has in another version. */
export function samePathIn(message: ProtoMessage, version: ProtoMessage, path: string): string | undefined {
  let [ours, theirs]: (Place | undefined)[] = [rootOf(message), rootOf(version)];
  const names: string[] = [];
  for (const name of path.split('.')) {
    const number: number | undefined = fieldsAt(theirs).find((field) => field.name === name)?.number;
    const own: string | undefined = fieldsAt(ours).find((field) => field.number === number)?.name;
    if (number !== undefined && own === undefined) return undefined;
    names.push(own ?? name);
    [ours, theirs] = [step(ours, own ?? name), step(theirs, name)];
    if (ours === undefined || ours.node.type !== theirs?.node.type || ours.shape !== theirs.shape)
      return undefined;
  }
  return names.join('.');
}
