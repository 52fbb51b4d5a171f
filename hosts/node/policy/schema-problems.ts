import type { z } from 'zod';
import { grouped } from '../../portable/counted.js';
import type { Place } from './place.js';
import {
  casesSchema,
  conditionSchema,
  endpointSchema,
  leaseSchema,
  logSchema,
  operationSchema,
  policySchema,
  profileSchema,
  remoteSchema,
  ruleSchema,
  serverSchema,
  serviceKeysSchema,
} from './schema.js';
import { closest, quoted, suggestion } from './wording.js';

type Issue = z.core.$ZodIssue;

const SECTION_SCHEMAS: Record<PropertyKey, z.ZodObject> = {
  operations: operationSchema,
  leases: leaseSchema,
  rules: ruleSchema,
  approvals: profileSchema,
  'approval-keys': serviceKeysSchema,
  mcp: serverSchema,
  cases: casesSchema,
  log: logSchema,
};

function keysAllowedAt([section, , group, member]: PropertyKey[]): string[] {
  if (section === 'approvals' && group === 'remote') return Object.keys((member ? endpointSchema : remoteSchema).shape);
  const schema = group === undefined ? SECTION_SCHEMAS[section ?? ''] : conditionSchema;
  return Object.keys((schema ?? policySchema).shape);
}

function fixForType(expected: string, place: Place): string {
  if (typeof place.value === 'number' && !Number.isFinite(place.value)) return 'Write a finite number.';
  if (expected === 'array') return 'Write a list: start each item with "- ", or put the items in [ ].';
  if (expected !== 'string') return 'Write a map: one "key: value" on each line, with no dash before it.';
  if (place.bare) return `Put it in quotes: ${quoted(place.bare)}.`;
  return place.value === null ? 'Give it one, or remove it.' : 'Write a single value here.';
}

function reportMissing(parent: Place, key: string, allowed: string[], fix: string): void {
  // A misspelt key is reported once, as unknown.
  if (parent.entries().some(([written]) => !allowed.includes(written) && closest(written, allowed) === key)) return;
  parent.at(key).report(`${parent.label} has no ${key}.`, `Add ${key}. ${fix}`.trimEnd());
}

function report(issue: Issue, root: Place, base: PropertyKey[]): void {
  const path = [...base, ...issue.path];
  const parent = path.slice(0, -1).reduce((above: Place, key) => above.at(key), root);
  const key = path.at(-1);
  const place = key === undefined ? root : parent.at(key);
  if (place.value === undefined) {
    reportMissing(parent, String(key), keysAllowedAt(path.slice(0, -1)), issue.message);
  } else if (issue.code === 'invalid_union') {
    // The alternative of the right kind has the useful complaint.
    const fitting = issue.errors.find(([first]) => first && !isWrongKind(first)) ?? issue.errors[0] ?? [];
    for (const inner of fitting) report(inner, root, path);
  } else if (issue.code === 'unrecognized_keys') {
    for (const unknown of issue.keys) {
      const message = `${place.owner} has the unknown key ${quoted(unknown)}.`;
      place.at(unknown).reportKey(message, suggestion(unknown, keysAllowedAt(path)));
    }
  } else if (issue.code === 'invalid_key') {
    place.reportKey(`${place.label} cannot have that name.`, issue.issues[0]?.message ?? '');
  } else if ((issue.code === 'too_big' || issue.code === 'too_small') && issue.message) {
    place.report(`${place.label} has the wrong number of values.`, issue.message);
  } else if (issue.code === 'too_big') {
    const message = `${place.label} has ${grouped((place.value as unknown[]).length)} items; the limit is ${issue.maximum}.`;
    place.report(message, path[0] === 'rules' ? 'Split them between conditions or rules.' : 'Remove some.');
  } else if (issue.code === 'too_small') {
    place.report(`${place.label} is empty, so it can never match.`, 'Fill it in, or remove it.');
  } else {
    const fix = issue.message || fixForType(issue.code === 'invalid_type' ? issue.expected : 'string', place);
    if (place.value === null && !place.bare) place.report(`${place.label} has no value.`, fix);
    else place.reject(fix);
  }
}

function isWrongKind(issue: Issue): boolean {
  if (issue.path.length > 0) return false;
  if (issue.code === 'invalid_union') return issue.errors.every((errors) => errors.some(isWrongKind));
  return issue.code === 'invalid_type';
}

/** Reports all that does not fit the schema. Afterwards a place that is not faulty holds what the schema says. */
export function checkSchema(root: Place): void {
  const { error } = policySchema.safeParse(root.value, { jitless: true, error: () => ({ message: '' }) });
  for (const issue of error?.issues ?? []) report(issue, root, []);
}
