import { build } from 'rolldown';

const SUFFIX = /\?script$/;

/**
 * `import script from './browser/main.ts?script'` gives that module and all that it imports, packages included, as one
 * text for an inline `<script type="module">`. Both the bundler and Vitest use this plugin.
 */
export const browserScript = {
  name: 'browser-script',
  load: {
    filter: { id: SUFFIX },
    async handler(id) {
      const { output } = await build({
        input: id.replace(SUFFIX, ''),
        platform: 'browser',
        tsconfig: 'tsconfig.base.json',
        write: false,
        output: { minify: true, postBanner: '/*! Includes uPlot, (c) Leon Sorokin, MIT licence. */' },
      });
      return { code: `export default ${JSON.stringify(output[0].code)}`, moduleType: 'js' };
    },
  },
};
