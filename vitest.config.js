import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { browserScript } from './scripts/browser-script.js';

const BROKER_SUITES = '{apps,libs}/**/*.broker.test.ts';

const shared = {
  resolve: {
    alias: [
      {
        find: /^@ticksieve\/(\w+)$/,
        replacement: fileURLToPath(new URL('libs/$1/src/index.ts', import.meta.url)),
      },
    ],
  },
  plugins: [
    browserScript,
    {
      name: 'avsc',
      load: (id) => (id.endsWith('.avsc') ? `export default ${readFileSync(id, 'utf8')}` : null),
    },
  ],
};

export default defineConfig({
  test: {
    // Broker suites mostly wait, so two run side by side even on two cores.
    maxWorkers: 2,
    projects: [
      {
        ...shared,
        test: {
          name: 'unit',
          // Vitest would otherwise empty the pages' style sheets.
          css: true,
          include: ['{apps,libs}/**/*.test.ts'],
          exclude: [BROKER_SUITES],
          testTimeout: 120_000,
        },
      },
      {
        ...shared,
        test: {
          name: 'broker',
          globalSetup: 'libs/testkit/src/broker/global-setup.ts',
          include: [BROKER_SUITES],
          testTimeout: 240_000,
          hookTimeout: 240_000,
        },
      },
    ],
  },
});
