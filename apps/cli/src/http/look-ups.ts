import type { RememberedId } from './answers';
import type { Member } from './member';
import { Refused, valueOf } from './refusal';

export interface IdQuery {
  readonly symbol: string;
  /** Undefined to search every source. */
  readonly source: string | undefined;
  readonly id: string;
  /** Of several sources that have the id, this one's ticks are given. */
  readonly usualSource: string | undefined;
}

export async function lookUpId(member: Member, query: IdQuery): Promise<RememberedId> {
  const { symbol, source, id, usualSource } = query;
  const search = valueOf(await member.describeId(symbol, source, id));
  if (!search) throw unknownSymbol(symbol);
  const { found, complete } = search;
  const shown = found.find((each) => each.source === usualSource) ?? found.at(0);
  if (shown) {
    const others = found.filter((each) => each !== shown).map((each) => each.source);
    return { symbol, source: shown.source, other_sources: others, id, ticks: shown.ticks };
  }
  const where = source === undefined ? 'any source' : `source ${JSON.stringify(source)}`;
  const message = complete
    ? `The id ${JSON.stringify(id)} is not remembered for ${where}.`
    : `The id ${JSON.stringify(id)} was not found, but there are too many sources to try them all. Give its source.`;
  throw new Refused(404, 'unknown_id', message + spaceHint('id', id) + spaceHint('source', source));
}

export function unknownSymbol(symbol: string): Refused {
  const message = `The symbol ${JSON.stringify(symbol)} is not known: no tick of it has been accepted, or it has retired.`;
  return new Refused(404, 'unknown_symbol', message + spaceHint('symbol', symbol));
}

/** A space is a character like any other in a tick, so it is pointed out and never trimmed. */
function spaceHint(what: string, text = ''): string {
  return text === text.trim() ? '' : ` The ${what} as given starts or ends with a space.`;
}
