import { bundle } from './bundle.js';

await bundle({ ticksieve: 'apps/cli/src/main.ts' }, 'dist');
