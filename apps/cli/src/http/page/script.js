const POLL_MS = 1000;
const POINTS = 120;
const MOST_PLOTS = 48;
const SVG = 'http://www.w3.org/2000/svg';
const STATE_TONES = { running: 'good', restoring: 'warn', releasing: 'warn', paused: 'bad' };
const VERDICTS = {
  Accepted: { tone: 'good', of: (counts) => counts.accepted },
  Duplicate: { tone: '', of: (counts) => counts.duplicate },
  Rejected: { tone: 'bad', of: (counts) => sum(Object.values(counts.rejected)) },
  Skipped: { tone: 'faint', of: (counts) => counts.skipped },
};

const byId = (id) => document.getElementById(id);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const whole = (value) => (value == null ? '–' : Math.round(value).toLocaleString('en-US'));
const precise = (value) => {
  if (value == null) return 'null';
  const extreme = value !== 0 && (Math.abs(value) < 1e-6 || Math.abs(value) >= 1e15);
  return extreme ? value.toExponential(4) : value.toLocaleString('en-US', { maximumSignificantDigits: 7 });
};
const moment = (us) => new Date(us / 1000).toJSON()?.replace('T', ' ').replace('Z', ' UTC') ?? String(us);
/** An instance with no id of its own goes by a random UUID. */
const shortName = (instance) => instance.replace(/^(\w{8})(-\w{4}){3}-\w{12}$/, '$1');
const plural = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** Strings become text nodes. Nothing on this page is ever parsed as markup. */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

async function get(path) {
  // The page's own address may carry a password, which fetch refuses.
  const response = await fetch(new URL(path, location.origin + location.pathname));
  const body = await response.json();
  if (!response.ok) throw new Error(body.message);
  return body;
}

/** The newest point is at the right. A null breaks the line. */
function plot(values, low, high) {
  const step = 100 / Math.max(values.length - 1, 1);
  const y = (value) => (high === low ? 50 : (100 * (high - value)) / (high - low));
  const moves = values.map((value, at) =>
    value == null ? '' : `${values[at - 1] == null ? 'M' : 'L'}${at * step} ${y(value)}h0`,
  );
  const svg = document.createElementNS(SVG, 'svg');
  svg.setAttribute('viewBox', '0 0 100 100');
  svg.setAttribute('preserveAspectRatio', 'none');
  svg.appendChild(document.createElementNS(SVG, 'path')).setAttribute('d', moves.join(''));
  return svg;
}

function card(tone, title, figure, graph, note) {
  const caption = element('figcaption', '', element('span', '', title), element('b', '', figure));
  return element('figure', tone, caption, graph, element('small', '', note));
}

function remember(series, name, value) {
  series.set(name, [...(series.get(name) ?? []), value].slice(-POINTS));
  return series.get(name);
}

const shown = new Map();

/** Leaves unchanged content alone, so that a selection or an open list survives a poll. */
function whenChanged(id, data, draw) {
  const text = JSON.stringify(data);
  if (shown.get(id) !== text) byId(id).replaceChildren(...draw());
  shown.set(id, text);
}

/** A column is [title, cell, class of the column or of a row's cell]. */
function table(id, rows, whenEmpty, columns) {
  const classOf = (style, row) => (typeof style === 'function' ? row && style(row) : style) ?? '';
  const head = columns.map(([title, , style]) => element('th', classOf(style), title));
  const cells = (row) => columns.map(([, cell, style]) => element('td', classOf(style, row), cell(row)));
  whenChanged(id, rows, () =>
    rows.length === 0
      ? [element('caption', '', whenEmpty)]
      : [head, ...rows.map(cells)].map((row) => element('tr', '', ...row)),
  );
}

const rates = new Map();
let before;

function showRates({ instances, partitions }) {
  const now = { ms: performance.now(), counts: new Map(instances.map((it) => [it.instance, it.counts])) };
  const cards = Object.entries(VERDICTS).map(([title, { tone, of }]) => {
    // An instance that has just appeared or restarted adds nothing until its next poll.
    const growth = instances.map(
      ({ instance, counts }) => of(counts) - of(before?.counts.get(instance) ?? counts),
    );
    const rate = before && (1000 * sum(growth.filter((it) => it > 0))) / (now.ms - before.ms);
    const values = before ? remember(rates, title, rate) : [];
    const total = whole(sum(instances.map(({ counts }) => of(counts))));
    return card(
      tone,
      title,
      `${whole(rate)}/s`,
      plot(values, 0, Math.max(1, ...values)),
      `${total} since start`,
    );
  });
  const lag = sum(partitions.map((it) => it.lag ?? 0));
  const lags = remember(rates, 'Lag', lag);
  cards.push(
    card('warn', 'Lag', whole(lag), plot(lags, 0, Math.max(1, ...lags)), 'records not yet committed'),
  );
  byId('rates').replaceChildren(...cards);
  before = now;
}

function showHealth(tone, text, trouble) {
  Object.assign(byId('health'), { className: `badge ${tone}`, textContent: text });
  Object.assign(byId('trouble'), { hidden: !trouble, textContent: trouble });
}

function showPartitions({ partitions }) {
  const ids = partitions.flatMap((it) => it.ids ?? []);
  const skew = (Math.max(...ids) * ids.length) / sum(ids);
  byId('balance').textContent = skew > 0 ? `· the fullest holds ${skew.toFixed(1)}× the mean` : '';
  table('partitions', partitions, 'Waiting for the group to form.', [
    ['#', (it) => it.partition, 'number'],
    ['Owner', (it) => shortName(it.owner ?? 'nobody'), 'prose'],
    ['Address', (it) => it.owner_url?.replace('http://', '') ?? '', 'prose'],
    ...(partitions.some((it) => it.standbys.length > 0)
      ? [['Standbys', (it) => it.standbys.map(shortName).join(', '), 'prose']]
      : []),
    ['State', (it) => it.state ?? 'unknown', (it) => STATE_TONES[it.state]],
    ['Lag', (it) => whole(it.lag), 'number'],
    ['Symbols', (it) => whole(it.symbols), 'number'],
    ['Ids', (it) => whole(it.ids), 'number'],
  ]);
}

function showFindings(status) {
  table('alerts', status.raised_alerts, 'None.', [
    ['Symbol', (it) => it.symbol, 'prose'],
    ['Alert', (it) => it.alert, () => 'warn'],
    ['Value', (it) => precise(it.value), 'number'],
    ['Raised', (it) => moment(it.as_of_us)],
  ]);
  table('gaps', status.open_gaps, 'None.', [
    ['Symbol', (it) => it.symbol, 'prose'],
    ['Source', (it) => it.source],
    ['Missing', (it) => (it.from_seq === it.to_seq ? it.from_seq : `${it.from_seq}–${it.to_seq}`), 'number'],
    ['Reported', (it) => moment(it.as_of_us)],
  ]);
  table('rejections', status.rejections, 'None.', [
    ['When', (it) => moment(it.at_ms * 1000)],
    ['Symbol', (it) => it.symbol, 'prose'],
    ['Reason', (it) => it.reason, () => 'bad'],
    ['Detail', (it) => it.detail, 'prose'],
    ['Partition', (it) => it.partition, 'number'],
    ['Offset', (it) => it.offset, 'number'],
  ]);
}

async function showStatus() {
  const status = await get('v1/status');
  const { app, instances, partitions, symbols, unreachable } = status;
  byId('app').textContent = app === 'ticksieve' ? '' : app;
  byId('instances').textContent =
    `${plural(instances.length, 'member')}, ${plural(partitions.length, 'partition')}`;
  const troubles = partitions
    .filter((it) => it.trouble)
    .map((it) => `Partition ${it.partition}: ${it.trouble}`);
  const well = partitions.length > 0 && partitions.every((it) => it.state === 'running');
  showHealth(
    well ? 'good' : 'warn',
    well ? 'running' : 'not all running',
    [...unreachable, ...troubles.slice(0, 5)].join('\n'),
  );
  showRates(status);
  showPartitions(status);
  showFindings(status);
  if (document.activeElement.list == null) {
    whenChanged('symbols', symbols, () => symbols.map((symbol) => new Option(symbol, symbol)));
  }
  if (chosen === '' && symbols.length > 0) choose(symbols[0]);
}

const features = new Map();
let chosen = '';

function choose(symbol) {
  chosen = byId('symbol').value = symbol;
  features.clear();
  byId('plots').replaceChildren();
}

async function showFeatures() {
  const symbol = chosen;
  if (symbol === '') return void (byId('as-of').textContent = 'No symbol has traded yet.');
  const report = await get(`v1/symbols/${encodeURIComponent(symbol)}/features`).catch((error) => error);
  if (symbol !== chosen) return;
  if (report instanceof Error) return void (byId('as-of').textContent = report.message);
  for (const [name, value] of Object.entries(report.features)) remember(features, name, value);
  const matching = [...features].filter(([name]) => name.includes(byId('named').value));
  const more = matching.length > MOST_PLOTS ? `the first ${MOST_PLOTS} of ${matching.length}, ` : '';
  byId('as-of').textContent = `${more}as of ${moment(report.as_of_us)}`;
  const cards = matching.slice(0, MOST_PLOTS).map(([name, values]) => {
    const known = values.filter((value) => value != null);
    const [low, high] = [Math.min(...known), Math.max(...known)];
    const range =
      known.length > 0 ? `${precise(low)} to ${precise(high)} in ${values.length} s` : 'no value yet';
    return card('', name, precise(values.at(-1)), plot(values, low, high), range);
  });
  byId('plots').replaceChildren(...cards);
}

async function lookUp({ symbol, event, source }) {
  const query = source === '' ? '' : `?${new URLSearchParams({ source })}`;
  const { ticks } = await get(
    `v1/symbols/${encodeURIComponent(symbol)}/ids/${encodeURIComponent(event)}${query}`,
  );
  return ticks
    .map((tick) => `${event} is remembered: ${tick.kind} at ${moment(tick.event_time_us)}`)
    .join('\n');
}

byId('choice').addEventListener('submit', (event) => event.preventDefault());
byId('symbol').addEventListener('change', ({ target }) => {
  history.replaceState(null, '', `#${new URLSearchParams({ symbol: target.value })}`);
  choose(target.value);
  showFeatures();
});
byId('lookup').addEventListener('submit', async (event) => {
  event.preventDefault();
  const fields = Object.fromEntries(new FormData(event.target));
  byId('found').textContent = await lookUp(fields).catch((error) => error.message);
});

choose(new URLSearchParams(location.hash.slice(1)).get('symbol') ?? '');
for (;;) {
  const pause = new Promise((resolve) => setTimeout(resolve, POLL_MS));
  await showStatus().then(showFeatures, (error) => showHealth('bad', 'no answer', error.message));
  await pause;
}
