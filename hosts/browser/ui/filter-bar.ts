import { type Filter, type GroupName, NO_FILTER, namesIn, type Selection } from '../rows/filter.js';
import type { Ledger } from '../rows/ledger.js';
import { fromField, toField } from '../rows/time.js';
import { fill, h } from './dom.js';

export const GROUP_LABELS: Record<GroupName, string> = {
  main: 'Overview',
  allow: 'Allowed',
  waiting: 'Held',
  deny: 'Denied',
  quarantine: 'Quarantined',
  unknown: 'Outcome unknown',
  changes: 'Changes',
  all: 'Every receipt',
};

const HINTS: Partial<Record<GroupName, string>> = {
  main: 'Everything, with each outcome on the row of its allow',
  waiting: 'Held for a person to approve',
  unknown: 'Allowed or dispatched, with no outcome on record or an indeterminate one',
  changes: 'Policy changes, key rotations, revocations, expiries, recoveries and pruning',
};

export interface FilterBar {
  groups: HTMLElement;
  fields: HTMLElement;
  show(filter: Filter, counts: Selection['counts']): void;
}

export function filterBar(ledger: Ledger, change: (part: Partial<Filter>) => void): FilterBar {
  const tabs = (Object.keys(GROUP_LABELS) as GroupName[]).map((group) => {
    const radio = h('input', { type: 'radio', name: 'group', value: group, onchange: () => change({ group }) });
    const count = h('strong');
    const name = h('span', {}, GROUP_LABELS[group]);
    return {
      group,
      radio,
      count,
      label: h('label', { class: `tab ${group}`, title: HINTS[group] }, radio, name, count),
    };
  });
  const chooser = (field: 'operation' | 'agent'): HTMLSelectElement => {
    const select: HTMLSelectElement = h('select', { name: field, onchange: () => change({ [field]: select.value }) });
    select.append(new Option('Any', ''));
    for (const name of namesIn(ledger, field)) select.append(new Option(name, name));
    return select;
  };
  const timeField = (end: 'from' | 'to'): HTMLInputElement => {
    const onchange = (): void => change({ [end]: fromField(input.value) ?? NO_FILTER[end] });
    const input = h('input', { type: 'datetime-local', name: end, step: 1, max: '9999-12-31T23:59:59', onchange });
    return input;
  };
  const [operation, agent, from, to] = [chooser('operation'), chooser('agent'), timeField('from'), timeField('to')];
  const clear = h('button', { onclick: () => change(NO_FILTER) }, 'Clear filters');
  const labelled = (text: string, control: HTMLElement) => h('label', {}, h('span', {}, text), control);
  return {
    groups: h('div', { class: 'tabs', role: 'radiogroup', 'aria-label': 'Verdict' }, ...tabs.map(({ label }) => label)),
    fields: h(
      'div',
      { class: 'fields' },
      labelled('Operation', operation),
      labelled('Agent', agent),
      labelled('From (UTC)', from),
      labelled('Before (UTC)', to),
      clear,
    ),
    show(filter, counts) {
      for (const { group, radio, count } of tabs) {
        radio.checked = group === filter.group;
        fill(count, counts[group].toLocaleString('en'));
      }
      operation.value = filter.operation;
      agent.value = filter.agent;
      // Setting a field that is being typed in would throw away its unfinished parts.
      if (document.activeElement !== from) from.value = toField(filter.from);
      if (document.activeElement !== to) to.value = toField(filter.to);
      clear.disabled = Object.entries(NO_FILTER).every(([name, value]) => filter[name as keyof Filter] === value);
    },
  };
}
