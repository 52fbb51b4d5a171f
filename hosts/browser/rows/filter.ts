import { Event } from '../../../core/codes.js';
import { type Ledger, NO_ROW } from './ledger.js';

/** One bit each. A row can be in several. */
export const Group = {
  main: 1,
  allow: 2,
  waiting: 4,
  deny: 8,
  quarantine: 16,
  unknown: 32,
  changes: 64,
  all: 128,
} as const;

export type GroupName = keyof typeof Group;

export interface Filter {
  group: GroupName;
  /** Empty for any. */
  operation: string;
  agent: string;
  /** In milliseconds. `from` is included and `to` is not. */
  from: number;
  to: number;
}

export const NO_FILTER: Filter = { group: 'main', operation: '', agent: '', from: -Infinity, to: Infinity };

export interface Selection {
  /** Newest first. */
  rows: Uint32Array;
  /** How many rows each group would give, with the rest of the filter as it is. */
  counts: Record<GroupName, number>;
}

const GROUP_OF_EVENT: [string, number][] = [
  [Event.ALLOW, Group.allow],
  [Event.WAITING, Group.waiting],
  [Event.DENY, Group.deny],
  [Event.REFUSED, Group.deny],
  [Event.QUARANTINE, Group.quarantine],
];

/** Whether nobody can say from the log that the action happened, or that it did not. */
export const isUnresolved = (outcome: string): boolean => outcome === 'unknown' || outcome === 'indeterminate';

export function groupRows(ledger: Ledger): Uint8Array {
  const { event, outcome } = ledger.columns;
  const byEvent = new Uint8Array(ledger.names.length).fill(Group.all | Group.main);
  for (const [name, group] of GROUP_OF_EVENT) byEvent[ledger.idOf(name)] = Group.all | Group.main | group;
  const [outcomeId, indeterminate] = [ledger.idOf(Event.OUTCOME), ledger.idOf('indeterminate')];
  const intent = ledger.idOf(Event.DISPATCH_INTENT);
  const groups = new Uint8Array(ledger.count);
  for (let row = 0; row < ledger.count; row++) {
    const partner = ledger.partner[row] as number;
    let bits = byEvent[event[row] as number] as number;
    // An outcome is shown on its allow's row, if that is here.
    if (event[row] === outcomeId && partner !== NO_ROW) bits = Group.all;
    if (bits & Group.allow && (partner === NO_ROW || outcome[partner] === indeterminate)) bits |= Group.unknown;
    if (event[row] === intent && isUnresolved(ledger.outcome(row))) bits |= Group.unknown;
    groups[row] = bits;
  }
  for (const row of ledger.milestones.keys()) groups[row] = Group.all | Group.main | Group.changes;
  return groups;
}

export function select(ledger: Ledger, groups: Uint8Array, filter: Filter): Selection {
  const { order, columns } = ledger;
  const { from, to } = filter;
  const [operation, agent] = [ledger.idOf(filter.operation), ledger.idOf(filter.agent)];
  const wanted = Group[filter.group];
  const rows = new Uint32Array(order.length);
  const countByBits = new Uint32Array(256);
  let count = 0;
  for (let at = order.length - 1; at >= 0; at--) {
    const row = order[at] as number;
    const time = columns.time[row] as number;
    if (time < from || time >= to) continue;
    if (operation !== 0 && columns.operation[ledger.call(row)] !== operation) continue;
    if (agent !== 0 && columns.agent[ledger.call(row)] !== agent) continue;
    const bits = groups[row] as number;
    countByBits[bits] = (countByBits[bits] as number) + 1;
    if (bits & wanted) rows[count++] = row;
  }
  const countOf = (bit: number): number => countByBits.reduce((sum, rows, bits) => (bits & bit ? sum + rows : sum), 0);
  const counts = Object.fromEntries(Object.entries(Group).map(([name, bit]) => [name, countOf(bit)]));
  return { rows: rows.subarray(0, count), counts: counts as Selection['counts'] };
}

export function namesIn(ledger: Ledger, field: 'operation' | 'agent'): string[] {
  const used = new Uint8Array(ledger.names.length);
  const column = ledger.columns[field];
  for (let row = 0; row < column.length; row++) used[column[row] as number] = 1;
  return ledger.names.filter((_, id) => id > 0 && used[id]).sort();
}
