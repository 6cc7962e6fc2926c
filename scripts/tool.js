// Runs a development tool, bundled the way the product is: node scripts/tool.js ENTRY.ts [ARGS...]
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { bundle } from './bundle.js';

const [entry] = process.argv.splice(2, 1);
const name = entry.replace(/\.ts$/, '').replaceAll(/\W+/g, '-');
await bundle({ [name]: entry }, '.tools');
process.argv[1] = resolve('.tools', `${name}.js`);
await import(pathToFileURL(process.argv[1]).href);
