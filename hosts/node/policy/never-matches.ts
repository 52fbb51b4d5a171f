// A rule that can never match protects nothing, while its author believes that it does.
import type { Capability, Condition } from '../../portable/payloads.js';
import type { Field } from './fields.js';
import type { Place } from './place.js';
import { isSatisfiable, type Test } from './satisfiable.js';

export interface Clause {
  place: Place;
  field: Field;
  condition: Condition;
}

/** What the calls that reach a rule can be like. */
export interface Reach {
  now: number;
  capabilities: Capability[];
  isLeasedTo(agent: string): boolean;
}

type Bound = { tests: Test[]; reason: string; fix: string };

function boundOn({ field, condition }: Clause, reach: Reach): Bound {
  const bound = (reason: string, fix: string, ...tests: Test[]) => ({ tests, reason, fix });
  switch (field.type) {
    case 'capability': {
      const fix = `Their capabilities are: ${reach.capabilities.join(', ')}. Change the condition or the operations.`;
      return bound('none of its operations has such a capability', fix, { operator: 'in', values: reach.capabilities });
    }
    case 'agent': {
      // Leaving out every agent that has a lease today is a guard against tomorrow's leases.
      if (condition.operator.startsWith('not-')) return bound('', '');
      const leased = condition.values.filter((agent) => reach.isLeasedTo(String(agent)));
      const fix = 'Check the agent and the operations, or remove the condition.';
      return bound('no such agent has a lease for its operations', fix, { operator: 'in', values: leased });
    }
    case 'time':
      return bound('that time has passed', 'Change it, or remove it.', { operator: 'above', values: [reach.now - 1] });
    case 'hour':
      return bound('no hour fits', 'Hours run from 0 to 23.', { operator: 'between', values: [0, 23] });
    case 'weekday':
      return bound('no day fits', 'Days run from 1, Monday, to 7.', { operator: 'between', values: [1, 7] });
    default:
      return bound(`no ${field.type} fits`, 'Widen the range.');
  }
}

export function checkCanMatch(clauses: Clause[], match: 'all' | 'any', reach: Reach): void {
  const byField = new Map<string, Clause[]>();
  for (const clause of clauses) {
    const { place, field, condition } = clause;
    const { tests, reason, fix } = boundOn(clause, reach);
    if (condition.absent !== 'match' && !isSatisfiable(field.type, [condition, ...tests])) {
      place.report(`${place.owner} has a condition on ${field.name} that can never match: ${reason}.`, fix);
    } else if (match === 'all' && !field.isMany) {
      // Different elements of a list can meet different conditions, so only single values can contradict.
      byField.getOrInsert(field.name, []).push(clause);
    }
  }
  for (const group of byField.values()) {
    const last = group.at(-1);
    if (!last || group.length === 1 || group.every(({ condition }) => condition.absent === 'match')) continue;
    const tests = group.flatMap((clause) => [clause.condition, ...boundOn(clause, reach).tests]);
    if (isSatisfiable(last.field.type, tests)) continue;
    const message = `${last.place.owner} can never match: no ${last.field.name} meets all of its conditions.`;
    last.place.report(message, 'Correct the values, or use any in place of all.');
  }
}
