import type { FeaturesPage, FeaturesQuery } from '@ticksieve/runtime';
import type { Listing } from './answers';
import type { GroupView } from './group-view';
import type { Peers } from './peers';
import { Refused, valueOf, type Refusal } from './refusal';

const DEFAULT_LIMIT = 100;
const MOST_SYMBOLS = 1_000;
/** With many features a page has fewer symbols, since its partition reads no input meanwhile. */
const MOST_VALUES = 100_000;
/** After this long, a page goes on to no further partition. */
const GATHER_MS = 1_000;
const PEER_TIMEOUT_MS = 3_500;
/** A partition, and the number of a symbol in it. */
const CURSOR = /^(\d{1,9})-(\d{1,9})$/;

/**
 * Every symbol's latest values, partition after partition. A symbol keeps its partition and its number there through
 * restarts and hand-overs, so a cursor holds no state and any instance can go on from it.
 */
export class FeaturesListing {
  readonly #group: GroupView;
  readonly #peers: Peers;
  readonly #mostSymbols: number;

  constructor(group: GroupView, peers: Peers, featureCount: number) {
    this.#group = group;
    this.#peers = peers;
    this.#mostSymbols = Math.ceil(MOST_VALUES / featureCount);
  }

  /** A request that another instance has `forwarded` is answered from the cursor's partition alone. */
  async page(parameters: Readonly<Record<string, string | undefined>>, forwarded: boolean): Promise<Listing> {
    const { prefix = '', search = '' } = parameters;
    const limit = Math.min(limitOf(parameters.limit), this.#mostSymbols);
    let cursor: string | null = parameters.cursor || '0-0';
    const { count, find } = await this.#group.partitions();
    const symbols: FeaturesPage['symbols'][number][] = [];
    const untilMs = Date.now() + GATHER_MS;
    do {
      const [partition, from] = placeOf(cursor, count);
      const query = { prefix, search, limit: limit - symbols.length };
      const owner = find(partition);
      let part: Listing;
      if ('member' in owner) {
        const page = valueOf(await owner.member.listFeatures(partition, { ...query, from }));
        const following = partition + 1 < count ? `${partition + 1}-0` : null;
        part = {
          symbols: page.symbols,
          next_cursor: page.next === undefined ? following : `${partition}-${page.next}`,
        };
      } else if (forwarded)
        throw new Refused(503, 'not_owner', `Partition ${partition} is moving. Try again.`);
      else part = await this.#ask(owner.address, cursor, query);
      symbols.push(...part.symbols);
      cursor = part.next_cursor;
    } while (cursor !== null && symbols.length < limit && !forwarded && Date.now() < untilMs);
    return { symbols, next_cursor: cursor };
  }

  async #ask(
    address: string | undefined,
    cursor: string,
    query: Required<Omit<FeaturesQuery, 'from'>>,
  ): Promise<Listing> {
    const path = `/v1/features?${new URLSearchParams({ ...query, limit: String(query.limit), cursor })}`;
    const { status, text } = await this.#peers.ask(address, { path, timeoutMs: PEER_TIMEOUT_MS });
    if (status === 200) return JSON.parse(text) as Listing;
    const { error, message } = JSON.parse(text) as Refusal;
    throw new Refused(status === 503 ? 503 : 502, error, `The owner answered: ${message}`);
  }
}

function limitOf(text: string | undefined): number {
  if (text === undefined) return DEFAULT_LIMIT;
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MOST_SYMBOLS) return Number(text);
  throw new Refused(400, 'bad_limit', `limit must be a whole number from 1 to ${MOST_SYMBOLS}.`);
}

function placeOf(cursor: string, partitions: number): [partition: number, from: number] {
  const match = CURSOR.exec(cursor);
  if (match && Number(match[1]) < partitions) return [Number(match[1]), Number(match[2])];
  throw new Refused(400, 'bad_cursor', "cursor must be an earlier page's next_cursor.");
}
