// What a person reads before signing, so every difference between two drafts must show, and nothing is abridged.
import { isDeepStrictEqual } from 'node:util';
import type {
  ApprovalProfile,
  Condition,
  Draft,
  Lease,
  Operation,
  Operator,
  Rule,
  Service,
  Settings,
} from '../../portable/payloads.js';
import { formatDuration } from '../duration.js';
import { argumentsByField } from './arguments.js';
import { formatTime } from './dates.js';
import { codeLines, describeHandler, describeServer, handlerChanges, serverChanges } from './describe-handlers.js';
import { LIMITS, MIB } from './limits.js';
import { always, WEEKDAYS } from './vocabulary.js';
import { listed, printable } from './wording.js';

const DEFAULT_SETTINGS: Settings = {
  wholeArguments: false,
  caseRetention: null,
  segmentBytes: LIMITS.largestSegmentBytes,
};

const VERBS: Record<Operator, string> = {
  equals: 'is',
  'not-equals': 'is not',
  in: 'is',
  'not-in': 'is not',
  above: 'is above',
  below: 'is below',
  between: 'is between',
  has: 'has',
  under: 'is under',
  'not-under': 'is not under',
  overlaps: 'overlaps',
};

function describeCondition({ field, operator, values, absent }: Condition): string {
  const shown = values.map((value) => {
    if (field === 'time') return formatTime(Number(value));
    return (field === 'time.weekday' && WEEKDAYS[Number(value) - 1]) || JSON.stringify(value);
  });
  const text = `${field} ${VERBS[operator]} ${listed(shown, operator === 'between' ? 'and' : 'or')}`;
  return absent === 'match' ? `${text} (or is absent)` : text;
}

function describeRule({ effect, operations, match, conditions }: Rule): string {
  const action = `${effect === 'ask' ? 'ask before' : effect} ${operations?.join(', ') ?? 'every operation'}`;
  if (isDeepStrictEqual(conditions, [always()])) return `${action} always`;
  return `${action} when ${conditions.map(describeCondition).join(match === 'all' ? ' and ' : ', or ')}`;
}

function declarations({ args }: Operation): string[] {
  if (args.type === 'opaque') return ['any arguments'];
  const fields = [...argumentsByField(args)];
  // Members follow their object directly, and speak for it.
  const hasMembers = (field: string, index: number) =>
    ['.', '['].some((step) => fields[index + 1]?.[0].startsWith(field + step));
  return fields
    .filter(([field, { type }], index) => field !== 'args' && !(type === 'object' && hasMembers(field, index)))
    .map(([field, { declared, isOptional }]) => `${field}: ${isOptional ? 'optional ' : ''}${declared}`)
    .sort();
}

function describeOperation(operation: Operation): string {
  const { capability, taints, base, handler, approval } = operation;
  const parts = [capability, declarations(operation).join(', ') || 'no arguments'];
  if (taints.length > 0) parts.push(`results are ${listed(taints, 'and')}`);
  if (base !== undefined) parts.push(`paths start from ${base}`);
  if (handler) parts.push(describeHandler(handler));
  if (approval) parts.push(`needs the approvals of ${approval}`);
  return parts.join('; ');
}

const describeSubjects = (subjects?: string[]): string =>
  subjects?.map((subject) => JSON.stringify(subject)).join(', ') ?? 'any subject';

function describeLease({ agents, subjects, operations, expires }: Lease): string {
  const onBehalf = subjects ? ` for ${describeSubjects(subjects)}` : '';
  return `${agents.join(', ')} may call ${operations.join(', ')}${onBehalf} until ${formatTime(expires)}`;
}

function describeProfile({ roles, count, lifetime, evidence, preview, remote }: ApprovalProfile): string {
  const holders = Object.entries(roles).map(([role, names]) => `${role} (${listed(names, 'or')})`);
  const parts = [`${count} to approve within ${formatDuration(lifetime)}, among them ${listed(holders, 'and')}`];
  if (!preview) parts.push('no preview');
  if (evidence.length > 0) parts.push(`evidence of ${listed(evidence, 'and')}`);
  for (const [service, { url, key }] of Object.entries(remote ?? {}))
    parts.push(`${service} at ${url} with key ${key}`);
  return parts.join('; ');
}

function without(names: string[], others: string[]): string[] {
  const excluded = new Set(others);
  return names.filter((name) => !excluded.has(name));
}

function listChanges(noun: string, before: string[], after: string[]): string[] {
  const phrase = (verb: string, names: string[]) => (names.length > 0 ? [`${verb} ${noun}${names.join(', ')}`] : []);
  return [...phrase('adds', without(after, before)), ...phrase('drops', without(before, after))];
}

const ifChanged = (before: unknown, after: unknown, text: string): string[] =>
  isDeepStrictEqual(before, after) ? [] : [text];

const operationChanges = (before: Operation, after: Operation): string[] => [
  ...ifChanged(before.capability, after.capability, `capability is now ${after.capability}`),
  ...listChanges('', declarations(before), declarations(after)),
  ...listChanges('taint ', before.taints, after.taints),
  ...ifChanged(before.base, after.base, after.base ? `paths now start from ${after.base}` : 'now has no base'),
  ...handlerChanges(before.handler, after.handler),
  ...ifChanged(
    before.approval,
    after.approval,
    after.approval ? `now needs the approvals of ${after.approval}` : 'now needs no approvals',
  ),
];

const leaseChanges = (before: Lease, after: Lease): string[] => [
  ...listChanges('agent ', before.agents, after.agents),
  ...listChanges('operation ', before.operations, after.operations),
  ...ifChanged(before.subjects, after.subjects, `now for ${describeSubjects(after.subjects)}`),
  ...ifChanged(before.expires, after.expires, `now expires ${formatTime(after.expires)}`),
];

function entryLines<Entry>(
  noun: string,
  [before, after]: [Record<string, Entry> | undefined, Record<string, Entry>],
  describe: (entry: Entry) => string,
  changes: (before: Entry, after: Entry) => string[] = () => [],
): string[] {
  const [old, current] = [new Map(Object.entries(before ?? {})), new Map(Object.entries(after))];
  return [...new Set([...old.keys(), ...current.keys()])].sort().flatMap((name) => {
    const [was, is] = [old.get(name), current.get(name)];
    if (is === undefined) return `- ${noun} ${name}`;
    if (was === undefined) return `+ ${noun} ${name}: ${describe(is)}`;
    if (isDeepStrictEqual(was, is)) return [];
    return `~ ${noun} ${name}: ${changes(was, is).join('; ') || `now ${describe(is)}`}`;
  });
}

function settingLines(before: Settings, { wholeArguments, caseRetention, segmentBytes }: Settings): string[] {
  const kept = wholeArguments ? 'whole arguments' : 'only declared arguments';
  const retention = caseRetention === null ? 'kept for ever' : `deleted after ${formatDuration(caseRetention)}`;
  const size = segmentBytes % MIB === 0 ? `${segmentBytes / MIB} MiB` : `${segmentBytes} bytes`;
  return [
    ...ifChanged(before.wholeArguments, wholeArguments, `~ cases: now keep ${kept}`),
    ...ifChanged(before.caseRetention, caseRetention, `~ cases: now ${retention}`),
    ...ifChanged(before.segmentBytes, segmentBytes, `~ log: segments now roll at ${size}`),
  ];
}

/** One line for each thing added (+), changed (~) or removed (-). Empty when the drafts say the same. */
export function describeChanges(before: Draft | undefined, after: Draft): string[] {
  const byId = (rules: Rule[] = []) => Object.fromEntries(rules.map((rule) => [rule.id, rule]));
  const [oldTaints, taints] = [before?.manifest.taints ?? [], after.manifest.taints];
  return [
    ...entryLines(
      'operation',
      [before?.manifest.operations, after.manifest.operations],
      describeOperation,
      operationChanges,
    ),
    ...codeLines(before?.modules, after.modules),
    ...entryLines(
      'MCP server',
      [before?.manifest.servers, after.manifest.servers ?? {}],
      describeServer,
      serverChanges,
    ),
    ...without(taints, oldTaints).map((taint) => `+ taint ${taint}`),
    ...without(oldTaints, taints).map((taint) => `- taint ${taint}`),
    ...entryLines('lease', [before?.leases, after.leases], describeLease, leaseChanges),
    ...entryLines('rule', [byId(before?.rules), byId(after.rules)], describeRule),
    ...entryLines('approval profile', [before?.approvals?.profiles, after.approvals?.profiles ?? {}], describeProfile),
    ...Object.entries(after.approvals?.keys ?? {}).flatMap(([service, key]) => {
      const old = before?.approvals?.keys[service as Service];
      return ifChanged(old, key, `${old ? '~' : '+'} key approval-${service}: ${key}`);
    }),
    ...settingLines(before?.settings ?? DEFAULT_SETTINGS, after.settings),
  ].map(printable);
}
