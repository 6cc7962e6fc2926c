import assert from 'node:assert/strict';
import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const home = 'node_modules/ticksieve';

// A chunk's own imports fail here if it needs a package that is only a development dependency.
const chunks = readdirSync(join(home, 'dist/chunks'));
assert.ok(chunks.length > 0);
for (const chunk of chunks) await import(pathToFileURL(join(home, 'dist/chunks', chunk)).href);

const { dependencies } = JSON.parse(readFileSync(join(home, 'package.json'), 'utf8'));
for (const name of Object.keys(dependencies)) await import(name);

const { default: RocksDB } = await import('rocksdb-native');
const database = new RocksDB(mkdtempSync('rocksdb-'));
await database.put('key', 'stored in RocksDB');
console.log(String(await database.get('key')));
await database.close();
