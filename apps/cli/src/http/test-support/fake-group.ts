import { sampleStatus } from '@ticksieve/testkit';
import { onTestFinished, vi } from 'vitest';
import { parseConfig } from '../../config';
import type { Member } from '../member';
import { startHttp } from '../server';

export const TOKEN = 'sixteen-or-more-characters';
export const BEARER = { authorization: `Bearer ${TOKEN}` };
export const TICK = { symbol: 'IBM', event_id: 'a', event_time_us: 1_700_000_000_000_000, price: 10, qty: 1 };

/** Owns every symbol, and knows each symbol and id but "unknown". */
export function fakeMember(changes: Partial<Member> = {}) {
  const member: Member = {
    status: async () => sampleStatus([0]),
    findings: async () => [],
    metrics: async () => [],
    locate: async () => ({ partition: 0, owner: { instanceId: 'a', local: true } }),
    describeSymbol: async (symbol) => ({
      value:
        symbol === 'unknown'
          ? undefined
          : {
              symbol,
              as_of_us: 5,
              last_tick_us: 5,
              last_tick_at_ms: 7,
              features: { vwap_1s: 10.5, high_1m: null },
              raised_alerts: [],
              gaps: [],
            },
    }),
    listFeatures: async () => ({ value: { symbols: [] } }),
    describeId: async (symbol, source = '', id) => {
      const found =
        id === 'unknown' ? [] : [{ source, ticks: [{ kind: 'TRADE', event_time_us: 5 }] as const }];
      return { value: symbol === 'unknown' ? undefined : { found, complete: true } };
    },
    claim: async () => ({ value: { verdict: 'accepted', partition: 0, offset: 7 } }),
    ...changes,
  };
  return { ...member, claim: vi.fn(member.claim) };
}

/** Believes that partition 0, which has every symbol, is at this address. */
export function pointingAt(address: () => string) {
  const owner = () => ({ instanceId: 'a', httpAddress: address(), local: false });
  const own = sampleStatus([1], { instanceId: 'b' });
  return fakeMember({
    locate: async () => ({ partition: 0, owner: owner() }),
    status: async () => ({
      ...own,
      partitions: [{ partition: 0, owner: owner(), standbys: [] }, ...own.partitions],
    }),
  });
}

export async function serve(members: Member[], { http, ...settings }: any = {}) {
  const config = await parseConfig(JSON.stringify({ ...settings, http: { port: 0, ...http } }));
  const log = vi.fn();
  const server = await startHttp({ config, members: () => members, log });
  onTestFinished(() => server.close());
  return { ...server, log };
}
