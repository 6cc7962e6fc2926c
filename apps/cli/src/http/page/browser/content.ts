import { formatClock } from '../../../plots/browser/format';

/** Leaves unchanged children alone, so that a selection survives a poll and a screen reader does not repeat them. */
export function setChildren(parent: Element, children: readonly Node[]): void {
  children.forEach((child, at) => {
    const old = parent.childNodes[at] as ChildNode | undefined;
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}

export function setText(parent: Element, text: string): void {
  setChildren(parent, text === '' ? [] : [new Text(text)]);
}

/** Greys the region and dates each `.stamp` in it. With no time, the region is shown as current. */
export function setStale(region: Element, asOfMs: number | undefined): void {
  region.classList.toggle('stale', asOfMs !== undefined);
  const text = asOfMs === undefined ? '' : `stale, as of ${formatClock(asOfMs)} UTC`;
  for (const stamp of region.querySelectorAll('.stamp')) setText(stamp, text);
}
