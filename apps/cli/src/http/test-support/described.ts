import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';

export const OPENAPI = parse(readFileSync('schemas/openapi.yaml', 'utf8'));

/** Follows references, and forbids the properties that a schema does not list. */
function closed(node: any): any {
  if (typeof node !== 'object' || node === null) return node;
  if (Array.isArray(node)) return node.map(closed);
  if (node.$ref)
    return closed(
      node.$ref
        .split('/')
        .slice(1)
        .reduce((it: any, key: string) => it[key], OPENAPI),
    );
  const copy = Object.fromEntries(Object.entries(node).map(([key, value]) => [key, closed(value)]));
  return node.properties ? { ...copy, additionalProperties: false } : copy;
}

/** Makes a request, and fails unless the OpenAPI description allows the answer. */
export async function call(url: string, init: RequestInit = {}) {
  const response = await fetch(url, init);
  const { pathname } = new URL(url);
  const path = Object.keys(OPENAPI.paths).find((it) =>
    new RegExp(`^${it.replace(/{\w+}/g, '[^/]+')}$`).test(pathname),
  );
  const type = response.headers.get('content-type')!.split(';')[0];
  const text = await response.text();
  const body = type === 'application/json' ? JSON.parse(text) : text;
  const described = OPENAPI.paths[path!][(init.method ?? 'get').toLowerCase()].responses[response.status];
  expect(described, `${response.status} from ${path}: ${text}`).toBeDefined();
  z.fromJSONSchema(closed(described).content[type].schema).parse(body);
  return { status: response.status, body, headers: response.headers };
}

export function post(url: string, tick: object | string, headers: Record<string, string>) {
  const body = typeof tick === 'string' ? tick : JSON.stringify(tick);
  return call(`${url}/v1/ticks`, { method: 'POST', body, headers });
}
