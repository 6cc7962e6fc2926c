import type { Layout, TimeType } from '../../mapping/field-reader';
import { EACH, isPosition } from '../../mapping/lists';
import { MOST_LISTED_PATHS } from '../wanted-paths';
import type { AvroNode } from './schema-tree';

const TIME_TYPE = /^(local-)?timestamp-(millis|micros|nanos)$/;
const UNITS = { millis: 'ms', micros: 'us', nanos: 'ns' } as const;

export function branchesOf(node: AvroNode): readonly AvroNode[] {
  return node.type === 'union' ? node.branches : [node];
}

/** Every type that the value at a path may have. None means that the schema has no such path. */
export function typesAt(root: AvroNode, path: string): AvroNode[] {
  let nodes = branchesOf(root);
  for (const name of path.split('.')) {
    const inner = nodes.flatMap((node) => {
      if (node.type === 'record')
        return node.fields.filter((field) => field.name === name).map((field) => field.node);
      if (node.type === 'map') return name === EACH ? [] : [node.item];
      return node.type === 'array' && (name === EACH || isPosition(name)) ? [node.item] : [];
    });
    nodes = [...new Set(inner.flatMap(branchesOf))];
  }
  return [...nodes];
}

/** The paths of the fields nearest to the root. A recursive schema has no end of them. */
export function pathsIn(root: AvroNode): string[] {
  const places = [{ names: [] as string[], node: root }];
  for (const { names, node } of places) {
    if (places.length > MOST_LISTED_PATHS) break;
    for (const branch of branchesOf(node)) {
      if (branch.type === 'array') places.push({ names: [...names, '*'], node: branch.item });
      if (branch.type !== 'record') continue;
      for (const field of branch.fields) places.push({ names: [...names, field.name], node: field.node });
    }
  }
  return places.slice(1).map(({ names }) => names.join('.'));
}

export function layoutOf(root: AvroNode, paths: readonly string[]): Layout {
  return paths.map((path) => {
    const nodes = typesAt(root, path);
    const times = nodes.filter((node) => node.type === 'long').map(({ logical }) => timeTypeOf(logical));
    if (new Set(times.map((time) => JSON.stringify(time))).size > 1 && times.some(Boolean)) {
      throw new Error(`${path} has different time units in different branches`);
    }
    return nodes.length === 0 ? undefined : { time: times[0] };
  });
}

function timeTypeOf(logical: string | undefined): TimeType | undefined {
  const match = TIME_TYPE.exec(logical ?? '');
  return match === null
    ? undefined
    : { unit: UNITS[match[2] as keyof typeof UNITS], local: match[1] !== undefined };
}
