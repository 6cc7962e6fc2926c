import { byId, element } from '../../../plots/browser/dom';
import { formatClock, formatMoment } from '../../../plots/browser/format';
import type { RememberedId } from '../../answers';
import { get, isNotFound, symbolPath } from './requests';

type Question = readonly [symbol: string, id: string, source: string];

export function answerLookUps(form: HTMLFormElement): void {
  let turns = 0;
  const show = (lines: readonly string[]): void =>
    byId('found').replaceChildren(...lines.map((line) => element('p', '', line)));
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    const fields = new FormData(form);
    const typed = (name: string): string => fields.get(name) as string;
    const turn = ++turns;
    show(['Looking…']);
    void lookUp([typed('symbol'), typed('event'), typed('source')])
      .catch((error: Error) => [error.message])
      .then((lines) => turn === turns && show([...lines, `Asked at ${formatClock(Date.now())} UTC.`]));
  });
}

/** A space can be part of an id, so the text is tried as typed before it is trimmed. */
async function lookUp(typed: Question): Promise<string[]> {
  const trimmed: Question = [typed[0].trim(), typed[1].trim(), typed[2].trim()];
  try {
    return await ask(typed);
  } catch (error) {
    const same = trimmed.every((text, at) => text === typed[at]);
    if (!isNotFound(error) || same || trimmed[0] === '' || trimmed[1] === '') throw error;
    return [...(await ask(trimmed)), 'It was found without the spaces around what you typed.'];
  }
}

async function ask([symbol, id, source]: Question): Promise<string[]> {
  const path = `${symbolPath(symbol)}/ids/${encodeURIComponent(id)}`;
  const found = await get<RememberedId>(path, source === '' ? {} : { source });
  const quoted = (text: string): string => `“${text}”`;
  const others = found.other_sources.map(quoted).join(', ');
  return [
    `${id} is remembered${found.source === '' ? '' : ` from source ${quoted(found.source)}`}:`,
    ...found.ticks.map(({ kind, event_time_us }) => `${kind} at ${formatMoment(event_time_us / 1000)}`),
    ...(others === '' ? [] : [`Other sources with this id: ${others}.`]),
  ];
}
