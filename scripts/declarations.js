import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import ts from 'typescript';

const ENTRY = 'apps/cli/src/library/index.ts';
const SOURCES = [
  'apps/cli/src/library/api.ts',
  'apps/cli/src/library/columns.ts',
  'apps/cli/src/library/open-sieve.ts',
  'libs/engine/src/tick/fields.ts',
  'libs/engine/src/tick/plain-tick.ts',
  'libs/engine/src/features/functions.ts',
  'libs/engine/src/results.ts',
  'libs/engine/src/settings.ts',
];

async function declarationsOf(path) {
  const { outputText } = ts.transpileDeclaration(await readFile(path, 'utf8'), { fileName: path });
  return ts.createSourceFile(path, outputText, ts.ScriptTarget.Latest, true).statements;
}

/**
 * Writes the library's exports, and what they refer to, as one file that imports nothing.
 * Each source is transpiled alone: checking the whole workspace would take most of the build's time.
 */
export async function writeDeclarations(outfile) {
  const byName = new Map();
  for (const statement of (await Promise.all(SOURCES.map(declarationsOf))).flat()) {
    const name = statement.name ?? statement.declarationList?.declarations[0].name;
    if (name) byName.set(name.text, statement);
  }

  const needed = new Set();
  const visit = (node) => {
    if (ts.isIdentifier(node) && byName.has(node.text)) needed.add(byName.get(node.text));
    ts.forEachChild(node, visit);
  };
  const exported = await declarationsOf(ENTRY);
  exported.forEach(visit);
  needed.forEach(visit);

  const names = new Set(
    exported.flatMap(({ exportClause }) => exportClause.elements.map(({ name }) => byName.get(name.text))),
  );
  const texts = [...needed].map((statement) =>
    names.has(statement) ? statement.getFullText() : statement.getFullText().replace(/^export /m, ''),
  );
  await mkdir(dirname(outfile), { recursive: true });
  await writeFile(outfile, `${texts.map((text) => text.trim()).join('\n')}\nexport {};\n`);
}
