// The conditions of a draft that a past call's case cannot settle. Rules only strengthen, so the draft's verdict lies
// between the one with all such conditions false and the one with all of them true.
import type { Condition, Draft, Rule } from '../../portable/payloads.js';
import { leavesOf } from '../gate/normal-forms.js';
import { always } from '../policy/vocabulary.js';
import { isNormalised } from './kept-arguments.js';

const CRITICAL_TAINTS = ['critical', 'authority-injection', 'malformed', 'uninspectable'];

interface Doubt {
  why: string;
  /** Whether a match, or a failure to match, on what the case kept could be wrong. */
  overMatches: boolean;
  underMatches: boolean;
}

export interface Bounds {
  /** The draft's rules for the operation, at their weakest and at their strongest. */
  weakest: Rule[];
  strongest: Rule[];
  /** By rule. */
  reasons: Map<string, string>;
  /** Why even the critical floor is in doubt. */
  floor: string | undefined;
}

/** `followsOthers` is for a call with a session or inputs, whose taints may have come from earlier results. */
export function boundsOf(old: Draft, draft: Draft, operation: string, followsOthers: boolean): Bounds {
  const oldTypes = typesOf(old, operation);
  const types = typesOf(draft, operation);
  const recorded = rulesFor(old, operation)
    .flatMap(({ conditions }) => conditions)
    .flatMap(({ field, values }) => (oldTypes.get(field) === 'path' ? values : []));
  const added = followsOthers ? taintsOnlyIn(draft, old) : [];
  const removed = followsOthers ? taintsOnlyIn(old, draft, true) : [];
  const taintChanged = (name: unknown): string => `the draft changes which results carry ${name}`;

  function doubtOf({ field, operator, values }: Condition): Doubt | undefined {
    if (field === 'taints') {
      const [gained, lost] = [added, removed].map((names) => names.find((name) => values.includes(name)));
      const why = taintChanged(gained ?? lost);
      return gained || lost ? { why, overMatches: Boolean(lost), underMatches: Boolean(gained) } : undefined;
    }
    if (types.get(field) === 'string' && isNormalised(oldTypes.get(field)))
      return { why: `${field} was kept only in its normal form`, overMatches: true, underMatches: true };
    const unknown = types.get(field) === 'path' ? values.find((path) => !recorded.includes(path)) : undefined;
    if (unknown === undefined) return undefined;
    return {
      why: `where ${unknown} led was not recorded`,
      overMatches: operator.startsWith('not-'),
      underMatches: true,
    };
  }

  const rules = rulesFor(draft, operation);
  const reasons = rules.flatMap(({ id, conditions }) => {
    const doubt = conditions.map(doubtOf).find(Boolean);
    return doubt ? [[id, doubt.why] as const] : [];
  });
  const executes = draft.manifest.operations[operation]?.capability === 'execute';
  const critical = [...added, ...removed].find(
    (name) => CRITICAL_TAINTS.includes(name) || (executes && name === 'executable'),
  );
  return {
    weakest: rules.flatMap((rule) => assuming(rule, false, (condition) => doubtOf(condition)?.overMatches)),
    strongest: rules.flatMap((rule) => assuming(rule, true, (condition) => doubtOf(condition)?.underMatches)),
    reasons: new Map(reasons),
    floor: critical && taintChanged(critical),
  };
}

function assuming(rule: Rule, holds: boolean, isAssumed: (condition: Condition) => boolean | undefined): Rule[] {
  const conditions = rule.conditions.filter((condition) => !isAssumed(condition));
  if (conditions.length === rule.conditions.length) return [rule];
  const isSettled = conditions.length === 0 || holds === (rule.match === 'any');
  if (!isSettled) return [{ ...rule, conditions }];
  return holds ? [{ ...rule, conditions: [always()] }] : [];
}

const rulesFor = ({ rules }: Draft, operation: string): Rule[] =>
  rules.filter(({ operations }) => operations?.includes(operation) ?? true);

function typesOf({ manifest: { operations } }: Draft, operation: string): Map<string, string> {
  const shape = Object.hasOwn(operations, operation) ? operations[operation]?.args : undefined;
  return new Map(shape ? leavesOf(shape, 'args').map(({ field, type }) => [field, type]) : []);
}

/** The taints that some operation's results carry in `left` and not in `right`. */
function taintsOnlyIn(left: Draft, right: Draft, evenIfGone = false): string[] {
  const others = new Map(Object.entries(right.manifest.operations));
  return Object.entries(left.manifest.operations).flatMap(([name, { taints }]) =>
    others.has(name) || evenIfGone ? taints.filter((taint) => !others.get(name)?.taints.includes(taint)) : [],
  );
}
