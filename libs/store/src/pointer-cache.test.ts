import { expect, test } from 'vitest';
import { PointerCache } from './pointer-cache';

const pointer = (offset: number) => ({ segment: 1, offset, length: 9, checksums: [1, 2, 3, 4] });

test('forgetting a pointer keeps its neighbours', () => {
  const cache = new PointerCache();
  cache.set('i0000000', pointer(0));
  cache.set('i00000zz', pointer(9));
  cache.forget('i0000000');
  cache.forget('i0000000');
  cache.forget('i0000001');
  expect([cache.get('i0000000'), cache.get('i00000zz')]).toEqual([undefined, pointer(9)]);
});

test('pages that come and go leave room for new ones', () => {
  const cache = new PointerCache();
  for (let group = 0; group < 2000; group++) {
    const key = `i${group.toString(36).padStart(5, '0')}00`;
    cache.set(key, pointer(0));
    cache.set(key, pointer(group));
    expect(cache.get(key)).toEqual(pointer(group));
    cache.forget(key);
  }
});
