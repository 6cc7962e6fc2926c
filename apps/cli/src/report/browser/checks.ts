import { element } from '../../plots/browser/dom';
import { formatWhole } from '../../plots/browser/format';
import { Column } from '../contents';
import {
  checksDuplicates,
  checksGaps,
  CONTENTS,
  raisedIn,
  rejectedIn,
  rowsIn,
  type Counts,
  type Scope,
} from './contents';
import { counted, note } from './parts';

/** The outcome of each check, which tells one that found nothing from one that could not run. */
export function checks(scope: Scope): HTMLElement {
  const { counts } = scope;
  return element(
    'div',
    'tiles',
    tile('Accepted', formatWhole(counts[Column.Accepted]), `of ${counted(rowsIn(counts), 'row')}`),
    found(
      'Duplicates',
      counts[Column.Duplicate],
      checksDuplicates(counts),
      lacking(counts, Column.Unidentified, 'event_id or seq'),
    ),
    found('Rejected', rejectedIn(counts), rowsIn(counts) > 0, ''),
    gaps(counts),
    alerts(scope),
  );
}

function tile(title: string, outcome: string, remark: string): HTMLElement {
  return element('div', '', title, element('b', 'whole', outcome), note(remark));
}

function found(title: string, count: number, checked: boolean, remark: string): HTMLElement {
  return tile(title, count > 0 ? formatWhole(count) : checked ? 'None found' : 'Not checked', remark);
}

function lacking(counts: Counts, column: number, field: string): string {
  if (counts[Column.Accepted] === 0) return 'No tick was accepted.';
  if (counts[column] === counts[Column.Accepted]) return `No accepted tick has any ${field}.`;
  return counts[column] > 0 ? `Not checked: ${counted(counts[column], 'tick')} with no ${field}.` : '';
}

function gaps(counts: Counts): HTMLElement {
  const missed = `${counted(counts[Column.MissingNumbers], 'number')} missed, ${formatWhole(counts[Column.GapFilled])} came later. `;
  const remark = (counts[Column.Gap] > 0 ? missed : '') + lacking(counts, Column.Unsequenced, 'seq');
  return found('Gaps', counts[Column.Gap], checksGaps(counts), remark);
}

function alerts(scope: Scope): HTMLElement {
  const configured = CONTENTS.alerts.length;
  const blind = CONTENTS.alerts.filter(({ feature }) => scope.isAlwaysNull(feature)).length;
  const remark = blind > 0 ? `The feature of ${counted(blind, 'alert')} was always null.` : '';
  return found(
    'Alerts raised',
    raisedIn(scope.counts),
    blind < configured,
    configured > 0 ? remark : 'No alert is configured.',
  );
}
