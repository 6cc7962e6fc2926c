import type { ReferencedSchema } from '../../registry/registry';

type Node = boolean | { readonly [keyword: string]: unknown } | null | undefined;

/** A part of a schema, with the document that its `$ref`s start from. */
interface Place {
  readonly node: Node;
  readonly document: Node;
}

/** References may go round in a circle, or fan out without end. A search that takes longer rules nothing out. */
const MAX_STEPS = 500;

/**
 * Tells which paths a JSON Schema rules out. An object may have keys that its schema does not list, so a path is
 * ruled out only by `additionalProperties: false`. Whatever is not understood rules nothing out.
 */
export class SchemaPaths {
  readonly root: Node;
  readonly #documents: ReadonlyMap<string, Node>;
  #steps = 0;

  constructor(schema: string, references: readonly ReferencedSchema[]) {
    this.root = JSON.parse(schema) as Node;
    this.#documents = new Map(references.map(({ name, schema: text }) => [name, JSON.parse(text) as Node]));
  }

  has(path: string): boolean {
    this.#steps = 0;
    return this.#allows({ node: this.root, document: this.root }, path.split('.'));
  }

  #allows({ node, document }: Place, names: readonly string[]): boolean {
    if (typeof node !== 'object' || node === null) return node !== false;
    if (names.length === 0 || ++this.#steps > MAX_STEPS) return true;
    const allows = (inner: unknown, rest = names): boolean =>
      this.#allows({ node: inner as Node, document }, rest);
    const { $ref, allOf, anyOf, oneOf, type, items, prefixItems, patternProperties } = node;
    if (typeof $ref === 'string' && !this.#allows(this.#follow($ref, document), names)) return false;
    if (Array.isArray(allOf) && !allOf.every((each) => allows(each))) return false;
    if ([anyOf, oneOf].some((choices) => Array.isArray(choices) && !choices.some((each) => allows(each))))
      return false;
    if (type === 'null') return false;
    if (type === 'array')
      return prefixItems !== undefined || Array.isArray(items) || allows(items, names.slice(1));
    if (patternProperties !== undefined || /^(\*|\d+)$/.test(names[0])) return true;
    const properties = Object(node.properties) as Record<string, unknown>;
    if (Object.hasOwn(properties, names.join('.'))) return true;
    return allows(
      Object.hasOwn(properties, names[0]) ? properties[names[0]] : node.additionalProperties,
      names.slice(1),
    );
  }

  #follow(reference: string, from: Node): Place {
    const [name, pointer = ''] = reference.split('#');
    const document = name === '' ? from : this.#documents.get(name);
    if (pointer !== '' && !pointer.startsWith('/')) return { node: true, document };
    const keys = pointer.split('/').slice(1);
    return { node: keys.reduce((node, key) => Object(node)[key] as Node, document), document };
  }
}
