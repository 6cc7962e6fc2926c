import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import { builtinModules } from 'node:module';
import ts from 'typescript-eslint';

const TESTS = ['**/*.test.ts', '**/test-support/**'];

const SOURCE_LAYERS = {
  core: [],
  oracle: [],
  generator: ['core'],
  runtime: ['core'],
  adapter: ['core', 'runtime'],
  product: ['core', 'runtime', 'adapter', 'oracle', 'generator'],
  testkit: ['core', 'runtime', 'adapter', 'oracle', 'generator'],
  harness: ['core', 'runtime', 'adapter', 'oracle', 'generator', 'testkit'],
};

const depConstraints = Object.entries(SOURCE_LAYERS).map(([layer, allowed]) => ({
  sourceTag: `layer:${layer}`,
  onlyDependOnLibsWithTags: allowed.map((name) => `layer:${name}`),
}));

export default ts.config(
  { ignores: ['dist', '.tools', '.nx', '**/fixtures/**'] },
  js.configs.recommended,
  ts.configs.strict,
  { rules: { 'no-undef': 'off' } },
  {
    files: ['{apps,libs}/**/*.ts'],
    ignores: TESTS,
    plugins: { '@nx': nx },
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      // This rule needs the project graph, which `npm run lint` has Nx write first.
      '@nx/enforce-module-boundaries': ['error', { depConstraints, allow: ['.avsc$', 'package.json$'] }],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
      'no-restricted-syntax': [
        'error',
        {
          selector: 'ExportNamedDeclaration > VariableDeclaration[kind!="const"]',
          message: 'Another chunk of the bundle would see only the first value. Export a function.',
        },
      ],
    },
  },
  {
    // The Nx rule does not see Node's own modules. These layers run under the simulator and in backtests.
    files: ['libs/{engine,runtime,oracle}/**/*.ts'],
    ignores: TESTS,
    rules: {
      'no-restricted-imports': ['error', { paths: builtinModules, patterns: ['node:*'] }],
      'no-restricted-globals': ['error', 'process', 'Buffer', 'performance', 'setTimeout', 'setInterval'],
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now' },
        { object: 'Math', property: 'random' },
      ],
    },
  },
  {
    files: ['apps/**/browser/*.ts'],
    ignores: TESTS,
    languageOptions: {
      parserOptions: {
        projectService: false,
        project: 'tsconfig.browser.json',
        tsconfigRootDir: import.meta.dirname,
      },
    },
  },
  {
    files: TESTS,
    rules: { '@typescript-eslint/no-explicit-any': 'off', '@typescript-eslint/no-non-null-assertion': 'off' },
  },
);
