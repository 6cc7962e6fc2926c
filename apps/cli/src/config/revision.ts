import { createHash } from 'node:crypto';
import { readFile, realpath, stat } from 'node:fs/promises';
import { parse, relative, resolve } from 'node:path';

/**
 * Names the code of a module: every file that it imports or requires, packages included, and where each lies
 * as seen from `directory`. So two modules never have the same revision, however alike their text.
 */
export async function revisionOf(module: string, directory: string): Promise<string> {
  const { nodeFileTrace } = await import('@vercel/nft');
  const base = parse(module).root;
  const { fileList } = await nodeFileTrace([await realpath(module)], {
    base,
    processCwd: process.cwd(),
    // A computed path would bring in a whole directory, which may be the state's.
    analysis: { emitGlobs: false },
  });
  // A mounted configuration links to files whose real place changes, so places count from the real module.
  const home = parse(await realpath(module)).dir;
  const hash = createHash('sha256').update(relative(directory, module));
  const paths = [...fileList].map((file) => relative(home, resolve(base, file))).sort();
  for (const path of paths) {
    const file = resolve(home, path);
    // A link to a package's directory is listed beside the files in it.
    if (!(await stat(file)).isFile()) continue;
    const content = await readFile(file);
    hash.update(`\0${path}\0${content.length}\0`).update(content);
  }
  return hash.digest('hex').slice(0, 16);
}
