/** Text, a comment, the start of a custom option's braced value, or a brace. */
const TOKEN = /"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|\/\/.*|\/\*[^]*?(?:\*\/|$)|\)[\w.]*\s*=\s*\{|[{}]/g;

/**
 * Empties each `(name) = { ... }`, and keeps its lines. They change nothing on the wire, and protobufjs refuses
 * some, such as the list of `params` that Kafka Connect puts in `(confluent.field_meta)`.
 */
export function withoutCustomOptions(text: string): string {
  let kept = '';
  let from = 0;
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (depth === 0 && token.startsWith(')')) {
      kept += text.slice(from, (from = index + token.length));
      depth = 1;
    } else if (depth > 0 && token === '{') depth++;
    else if (depth > 0 && token === '}' && --depth === 0)
      kept += text.slice(from, (from = index)).replace(/[^\n]/g, '');
  }
  return kept + text.slice(from);
}
