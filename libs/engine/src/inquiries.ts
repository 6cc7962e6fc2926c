import { encodeText, viewOf } from './bytes';
import { SETTLED_KIND } from './dedup/entry';
import type { Parts } from './parts';
import { Projector } from './projector';
import type { EngineStats, IdReport, SymbolReport } from './reports';
import { Cell } from './symbols/cells';
import { Fact, FACTS } from './symbols/directory';
import type { SymbolState } from './symbols/symbol-state';
import { Kind, KIND_NAMES, TickBatch } from './tick/batch';
import { IdHistory } from './ticks/id-history';
import { MAX_KEY_BYTES, MAX_LABEL_BYTES } from './tick/validate';
import { ID_PAGE_BYTES } from './dedup/id-log';
import type { Work } from './work';

function* loadSymbol({ symbols }: Parts, name: string): Work<SymbolState | undefined> {
  const bytes = encodeText(name);
  const symbol = symbols.directory.find(viewOf(bytes), 0, bytes.length);
  if (symbol < 0) return undefined;
  symbols.relieve();
  const state = symbols.want(symbol);
  yield* symbols.load();
  return state.cells[Cell.Clock] === -Infinity ? undefined : state;
}

export function* describeSymbol(parts: Parts, name: string): Work<SymbolReport | undefined> {
  const state = yield* loadSymbol(parts, name);
  if (state === undefined) return undefined;
  const { settings, symbols, alerts, pager } = parts;
  const clockUs = state.cells[Cell.Clock];
  const projector = new Projector(parts);
  projector.want(state, clockUs);
  yield* pager.load();
  const values = new Float64Array(settings.features.length);
  projector.evaluate(state, clockUs, values, 0);
  return {
    symbol: name,
    as_of_us: clockUs,
    features: Object.fromEntries(
      settings.features.map((feature, at) => [feature.name, Number.isNaN(values[at]) ? null : values[at]]),
    ),
    raised_alerts: alerts.raised(state.cells),
    gaps: state.sequences.describe(symbols.directory.facts[state.symbol * FACTS + Fact.IdFloor]),
  };
}

export function* describeId(parts: Parts, name: string, source: string, id: string): Work<IdReport> {
  const batch = new TickBatch(1);
  batch.setText(batch.source, 0, source);
  batch.setText(batch.eventId, 0, id);
  const state = yield* loadSymbol(parts, name);
  if (
    state === undefined ||
    batch.source.length[0] > MAX_LABEL_BYTES ||
    batch.eventId.length[0] > MAX_KEY_BYTES
  )
    return [];

  const { ids } = parts;
  yield* ids.warm(false);
  ids.makeRoom();
  ids.keys.clear(1);
  ids.keys.setText(batch, 0, state.symbol, batch.eventId);
  ids.keys.hashRows(1);
  ids.lookup.doubtful[0] = 0;
  yield* ids.lookup.prepare(0, 1, 1);
  ids.lookup.find(0);

  const { facts } = parts.symbols.directory;
  const history = new IdHistory(ids.lookup);
  history.findRelease(facts, state.symbol * FACTS + Fact.TradeFloor);
  return Array.from({ length: history.count }, (_, entry) => ({
    kind: history.kind(entry),
    timeUs: history.timeUs(entry),
  }))
    .filter(
      ({ kind, timeUs }) => kind !== SETTLED_KIND && timeUs >= facts[state.symbol * FACTS + Fact.IdFloor],
    )
    .filter(
      ({ kind, timeUs }) => (kind !== Kind.Trade && kind !== Kind.Cancel) || timeUs > history.releasedUs,
    )
    .sort((one, other) => one.timeUs - other.timeUs || one.kind - other.kind)
    .map(({ kind, timeUs }) => ({ kind: KIND_NAMES[kind], event_time_us: timeUs }));
}

export function takeStats({ ids: { log, index, lookup }, symbols, totals, pager }: Parts): EngineStats {
  const filters = [...index.sealed, index.active].map(({ filter }) => filter);
  return {
    symbols: symbols.directory.count,
    residentSymbols: symbols.residentCount,
    windowBytes: symbols.bytes,
    newestEventUs: totals.newestEventUs,
    ids: log.entries,
    storedIdBytes: (log.headPage - log.firstPage) * ID_PAGE_BYTES + log.head.end,
    recentIdBytes: log.residentBytes,
    indexBytes: index.tableBytes,
    filterBytes: index.filterBytes,
    filterFill:
      filters.reduce((sum, { fill, bytes }) => sum + fill * bytes, 0) / Math.max(1, index.filterBytes),
    filtersOverBudget: index.filtersOverBudget,
    filterAbsentProbes: lookup.absentProbes,
    filterFalsePositives: lookup.falsePositives,
    pagesRead: pager.pagesRead,
    unmatchedAmendments: totals.unmatchedAmendments,
  };
}
