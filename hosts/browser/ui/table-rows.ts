import { toSeconds } from '../rows/time.js';
import { type Child, h } from './dom.js';
import type { View } from './view.js';
import { eventBadge, outcomeLabel, reasonWords } from './words.js';

const HEADINGS = {
  seq: 'No.',
  time: 'Time (UTC)',
  event: 'Event',
  operation: 'Operation',
  agent: 'Agent',
  reason: 'Reason',
  outcome: 'Outcome',
};

export function tableHeading(): HTMLElement {
  const cells = Object.entries(HEADINGS).map(([name, text]) => h('span', { class: name, role: 'columnheader' }, text));
  return h('div', { class: 'row heading', role: 'row', 'aria-rowindex': 1 }, ...cells);
}

export function tableRow({ ledger, milestones }: View, row: number): HTMLElement {
  const cell = (name: string, ...content: Child[]) => h('span', { class: name, role: 'gridcell' }, ...content);
  const milestone = milestones.get(row);
  const call = ledger.call(row);
  const [operation, approver] = [ledger.name('operation', call), ledger.name('approver', row)];
  const about = milestone?.text ?? (operation === '' && approver !== '' && `Signed by ${approver}`);
  const rest = about
    ? [cell('about', about)]
    : [
        cell('operation', operation),
        cell('agent', ledger.name('agent', call)),
        cell('reason', reasonWords(ledger.name('reason', row))),
        cell('outcome', outcomeLabel(ledger.outcome(row))),
      ];
  return h(
    'div',
    { class: milestone ? 'row milestone' : 'row', role: 'row' },
    cell('seq', String(ledger.place(row).seq)),
    cell('time', toSeconds(ledger.time(row))),
    cell('event', eventBadge(ledger.name('event', row), milestone)),
    ...rest,
  );
}
