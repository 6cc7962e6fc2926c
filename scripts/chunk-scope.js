/**
 * Moves each chunk's code into a function, whose parameters are its imports.
 *
 * V8 assumes that a module's functions, imports and exports may be assigned again, so it loads and checks them at each
 * use. Inside a function it sees that they never are, and treats them as constants. The price is that an export keeps
 * its first value, and that chunks cannot import each other in a circle.
 */
export const chunkScope = {
  name: 'chunk-scope',
  renderChunk(code, { isEntry }) {
    const { body, hashbang } = this.parse(code);
    const imports = body.filter(({ type }) => type === 'ImportDeclaration');
    const ending = body.find(({ type }) => type === 'ExportNamedDeclaration');
    const start = (imports.at(-1) ?? hashbang)?.end ?? 0;
    const imported = imports.flatMap(({ specifiers }) => specifiers.map(({ local }) => local.name));
    const exported = ending?.specifiers ?? [];
    // Only a program awaits at its top level. The library must not, or `require` would refuse it.
    const call = isEntry && exported.length === 0 ? 'await (async ' : '(';
    return `${code.slice(0, start)}
const [${exported.map((_, index) => `$${index}`)}] = ${call}(${imported}) => {${code.slice(start, ending?.start)}
return [${exported.map(({ local }) => local.name)}];
})(${imported});
export { ${exported.map((specifier, index) => `$${index} as ${specifier.exported.name}`)} };
`;
  },
};
