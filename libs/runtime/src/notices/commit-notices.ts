import type { AlertSpec, SieveEvent } from '@ticksieve/engine';
import type { Probe } from '../ports/probe';
import type { PendingCommit } from '../transaction/pending-commit';

type AlertEvent = Extract<SieveEvent, { alert: string }>;

/** A line names this many changed settings, and counts the others. */
const MOST_SETTINGS = 20;

/** Logs what whoever is on call should know of a commit. An aborted transaction never gets here. */
export function logCommitted(probe: Probe, alerts: readonly AlertSpec[], committed: PendingCommit): void {
  for (const [verdict, example] of committed.firstRejections)
    probe.log('warn', 'Ticks were rejected', { count: committed.tally.verdicts[verdict], ...example });
  if (committed.events.length > 0) logAlerts(probe, alerts, committed.events);
  if (committed.changedSettings.length > 0) logChanges(probe, committed.changedSettings);
}

function logAlerts(probe: Probe, alerts: readonly AlertSpec[], events: readonly SieveEvent[]): void {
  const raised = new Map<string, { count: number; event: AlertEvent }>();
  for (const event of events) {
    if (event.type === 'alert_raised')
      raised.set(event.alert, { count: (raised.get(event.alert)?.count ?? 0) + 1, event });
  }
  for (const { name, feature, above, below } of alerts) {
    const found = raised.get(name);
    if (!found) continue;
    const { symbol, value } = found.event;
    probe.log('warn', 'An alert was raised', {
      count: found.count,
      alert: name,
      symbol,
      feature,
      value,
      direction: above === undefined ? 'below' : 'above',
      threshold: above ?? below ?? null,
    });
  }
}

function logChanges(probe: Probe, changes: readonly string[]): void {
  const others = changes.length > MOST_SETTINGS ? ` and ${changes.length - MOST_SETTINGS} more` : '';
  probe.log('warn', 'The configuration has changed', {
    count: 1,
    settings: changes.slice(0, MOST_SETTINGS).join(', ') + others,
  });
}
