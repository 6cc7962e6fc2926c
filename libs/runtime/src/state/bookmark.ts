import type { GroupOffset } from '../ports/log';
import { newerFormat, offsetsReset } from '../refusals';
import type { Binding } from './binding';
import type { CheckpointId } from './lineage';

const PREFIX = /^ticksieve\/(\d+) /;
const VERSION = 1;

/** Of a partition's last 100 records: how many there are, and how far back each misrouted one lies. */
export interface RouteHistory {
  readonly seen: number;
  readonly strays: readonly number[];
}

/** What a task says of itself in each commit. */
export interface Standing {
  readonly binding: Binding;
  /** The newest checkpoint. Only the first input of a task with state has one. */
  readonly checkpoint?: CheckpointId;
  readonly routes?: RouteHistory;
  /** From the repartitioner: it has a backlog. */
  readonly behind?: true;
}

/** The metadata of a committed offset. */
export interface Bookmark extends Standing {
  /** The offset again, which shows a tool that moved it and kept the metadata. */
  readonly offset: number;
  readonly instance: string;
  readonly lane: string;
}

export function encodeBookmark(bookmark: Bookmark): string {
  return `ticksieve/${VERSION} ${JSON.stringify(bookmark)}`;
}

/** Refuses an offset that ticksieve did not commit. */
export function decodeBookmark(committed: GroupOffset): Bookmark {
  const prefix = PREFIX.exec(committed.metadata);
  if (prefix && Number(prefix[1]) > VERSION) throw newerFormat("The group's offset", Number(prefix[1]));
  const bookmark = prefix ? parse(committed.metadata.slice(prefix[0].length)) : undefined;
  if (bookmark?.offset !== committed.offset || !bookmark.binding)
    throw offsetsReset(committed, committed.offset);
  return bookmark as Bookmark;
}

function parse(text: string): Partial<Bookmark> | null {
  try {
    return JSON.parse(text) as Partial<Bookmark> | null;
  } catch {
    return null;
  }
}
