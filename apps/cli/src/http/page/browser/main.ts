import { byId } from '../../../plots/browser/dom';
import type { GroupStatus } from '../../answers';
import { setStale } from './content';
import { showFindings } from './findings';
import { showFailure, showHealth } from './health';
import { answerLookUps } from './id-look-up';
import { showPartitions } from './partitions';
import { get, poll } from './requests';
import { linkedSymbol, linkTo } from './symbol-link';
import { SymbolSearch } from './symbol-search';
import { SymbolWatch } from './symbol-watch';
import { Throughput } from './throughput';

let answeredMs: number | undefined;
let serverAheadMs = 0;

const throughput = new Throughput(byId('rates'));
const watch = new SymbolWatch(() => Date.now() + serverAheadMs);

async function refreshStatus(): Promise<void> {
  const status = await get<GroupStatus>('v1/status').catch((error: Error) => error);
  const nowMs = Date.now();
  const failed = status instanceof Error;
  if (failed) showFailure(status, answeredMs);
  else {
    answeredMs = nowMs;
    serverAheadMs = status.at_ms - nowMs;
    showHealth(status);
    showFindings(status);
    showPartitions(status);
    throughput.add(nowMs, status);
  }
  for (const region of document.querySelectorAll('.from-status'))
    setStale(region, failed ? answeredMs : undefined);
  throughput.draw(nowMs);
}

function watchLinkedSymbol(): void {
  const symbol = linkedSymbol();
  if (symbol !== undefined) void watch.choose(symbol);
}

answerLookUps(byId('lookup'));
new SymbolSearch((symbol) => location.assign(linkTo(symbol)));
addEventListener('hashchange', () => {
  watchLinkedSymbol();
  byId('symbol').scrollIntoView({ block: 'nearest' });
});

poll(refreshStatus);
watchLinkedSymbol();
poll(() => watch.refresh());
