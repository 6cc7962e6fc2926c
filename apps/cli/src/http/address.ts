import { BlockList, isIPv6, type AddressInfo } from 'node:net';
import { hostname, networkInterfaces } from 'node:os';

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

/** Takes an address, or a URL's host name. */
export function isLoopback(host: string): boolean {
  const bare = host.replace(/^\[(.*)\]$/, '$1');
  return bare === 'localhost' || LOOPBACK.check(bare, isIPv6(bare) ? 'ipv6' : 'ipv4');
}

/** Where a server that listens on this address can be reached. */
export function urlOf({ address, port }: AddressInfo): string {
  const host = address === '0.0.0.0' || address === '::' ? outwardAddress() : address;
  return `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

function outwardAddress(): string {
  const outward = Object.values(networkInterfaces())
    .flat()
    .find((it) => it?.family === 'IPv4' && !it.internal);
  return outward?.address ?? '127.0.0.1';
}

/** What the group is told. A loopback address holds on one machine only, so that machine is named with it. */
export function advertised(url: string): string {
  const base = url.replace(/\/+$/, '');
  return isLoopback(new URL(base).hostname) ? `${base}#${hostname()}` : base;
}

export function urlIn(address: string): string {
  return address.split('#')[0];
}

/** The URL in a member's advertised address, unless from here it would lead to something else. */
export function reachableUrl(address: string): string | undefined {
  const [url, machine] = address.split('#');
  return machine === undefined || machine === hostname() ? url : undefined;
}
