import { statSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import type { Authority } from '../../../portable/authority.js';
import { counted } from '../../../portable/counted.js';
import { ForewritError } from '../../../portable/errors.js';
import type { Draft } from '../../../portable/payloads.js';
import { type Expectation, readExpectations } from '../../check/expectations.js';
import { parseStrictly } from '../../check/strict-json.js';
import { agentsOf, type Caller, draftAuthority, onlyAgent, projectSite, taintsOf, tryCall } from '../../check/trial.js';
import { explainFinding } from '../../check/words.js';
import type { Site } from '../../gate/normal-forms.js';
import { projectLayout } from '../../layout.js';
import { readPolicy } from '../../policy/compile.js';
import { DATE_FORMS, parseDate } from '../../policy/dates.js';
import { quoted, suggestion } from '../../policy/wording.js';
import { defineCommand, type Invocation, type Report } from '../command.js';
import { columns } from '../visible.js';

const OPTIONS = {
  agent: { value: 'NAME', about: 'who is calling (default: the agent, if the policy names only one)' },
  subject: { value: 'NAME', about: 'on whose behalf' },
  tenant: { value: 'NAME', about: 'for which tenant' },
  purpose: { value: 'TEXT', about: 'for what purpose' },
  taint: { value: 'NAME', multiple: true, about: 'a taint of what the agent has read; may be repeated' },
  at: { value: 'TIME', about: 'when the call is made, if the policy is published now (default: now)' },
  policy: { value: 'FILE', about: 'another policy file (default: forewrit.yaml)' },
} as const;

interface Bench {
  draft: Draft;
  authority: Authority;
  site: Site;
  caller: Caller;
}

export const command = defineCommand({
  usage: ['', 'OPERATION [ARGS_JSON] [--agent NAME]', 'FILE'],
  about: [
    'Validates forewrit.yaml, tries one call against it, or runs a YAML or JSON file of expected verdicts.',
    'It needs no keys and writes nothing. In a file, each call looks like this, and options give the defaults:',
    '  - { operation: payments.refund, args: { amount: 9000, to: acct-7 }, expect: deny, rules: [refund-cap] }',
    'Exits with 1 if the call is not allowed or a verdict is not as expected, and with 2 if a file has a mistake.',
  ].join('\n'),
  options: OPTIONS,
  maxPositionals: 2,
  examples: [
    'forewrit check',
    `forewrit check payments.refund '{"amount": 120, "to": "acct-7"}' --agent support-bot`,
    'forewrit check policy.test.yaml',
  ],
  async run({ dir, options, positionals: [first, argsText] }) {
    const now = Date.now();
    const file = options.policy ?? relative('.', projectLayout(dir).policy);
    const draft = readPolicy(file, { now });
    const authority = await draftAuthority(draft);
    const bench = { draft, authority, site: projectSite(dir), caller: callerOf(options, draft, now) };
    if (first === undefined) return describePolicy(file, draft);
    if (argsText !== undefined || authority.operations.has(first) || !namesFile(first))
      return checkCall(bench, first, argsText ?? '{}');
    return resolve(first) === resolve(file) ? describePolicy(file, draft) : checkFile(bench, first);
  },
});

const namesFile = (word: string): boolean =>
  /\.(ya?ml|json)$/i.test(word) || statSync(word, { throwIfNoEntry: false })?.isDirectory() === false;

function callerOf(options: Invocation<typeof OPTIONS>['options'], draft: Draft, now: number): Caller {
  const { agent = onlyAgent(draft), subject, tenant, purpose } = options;
  const at = options.at === undefined ? now : parseDate(options.at, 'first');
  if (at === undefined) throw new ForewritError('USAGE', `--at must be ${DATE_FORMS}`);
  const taints = options.taint?.flatMap((names) => names.split(',').map((name) => name.trim()));
  const known = taintsOf(draft);
  const unknown = taints?.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const fix = suggestion(unknown, known, 'Other names must be listed under taints in the policy.');
    throw new ForewritError('USAGE', `there is no taint ${quoted(unknown)}. ${fix}`);
  }
  return { agent, subject, tenant, purpose, taints, at };
}

function describePolicy(file: string, { manifest, leases, rules }: Draft): Report {
  const counts = {
    operations: Object.keys(manifest.operations).length,
    leases: Object.keys(leases).length,
    rules: rules.length,
  };
  const parts = [
    counted(counts.operations, 'operation'),
    counted(counts.leases, 'lease'),
    counted(counts.rules, 'rule'),
  ];
  return { json: { valid: true, file, ...counts }, text: `${file} is valid: ${parts.join(', ')}.` };
}

function checkCall({ draft, authority, site, caller }: Bench, operation: string, argsText: string): Report {
  if (caller.agent === undefined) {
    const choices = suggestion('', agentsOf(draft));
    throw new ForewritError('USAGE', `say who is calling, with --agent NAME. ${choices}`.trimEnd());
  }
  const call = { ...caller, agent: caller.agent, operation, args: parseArguments(authority, argsText) };
  const finding = tryCall(authority, site, call);
  const explanation = explainFinding(draft, call, finding);
  const effects = draft.rules
    .filter(({ id }) => finding.rules.includes(id))
    .map(({ id, effect }) => `${id} (${effect})`);
  const rows = [
    ['reason', finding.reason],
    ['agent', call.agent],
    ['lease', finding.lease ?? ''],
    ['rules', effects.join(', ')],
    ['argument', finding.argument ?? ''],
    ['taints', finding.taints.length > 1 ? finding.taints.join(', ') : ''],
  ].filter(([, value]) => value !== '');
  return {
    json: { ...finding, agent: call.agent, explanation },
    text: `${finding.verdict}: ${explanation}\n${columns(rows, '  ')}`,
    exitCode: finding.verdict === 'allow' ? 0 : 1,
  };
}

function parseArguments({ core }: Authority, text: string): unknown {
  try {
    return parseStrictly(core, text);
  } catch (cause) {
    const { code, message } = cause as ForewritError;
    const hint = message.includes('not valid JSON') ? `. Write them in single quotes, as in '{"amount": 120}'` : '';
    throw new ForewritError(code, `the arguments are refused: ${message}${hint}`, { cause });
  }
}

function checkFile({ draft, authority, site, caller }: Bench, file: string): Report {
  const expectations = readExpectations(file, draft, caller, authority.core);
  const mismatches = expectations.flatMap(({ line, name, call, ...expected }) => {
    const actual = tryCall(authority, site, call);
    const holds =
      actual.verdict === expected.verdict &&
      actual.reason === (expected.reason ?? actual.reason) &&
      actual.rules.toSorted().join() === (expected.rules ?? actual.rules.toSorted()).join();
    const explanation = explainFinding(draft, call, actual);
    return holds ? [] : [{ file, line, name, operation: call.operation, expected, actual, explanation }];
  });
  const lines = mismatches.map(({ line, name, operation, expected, actual, explanation }) => {
    const got = { ...actual, rules: expected.rules && actual.rules };
    return `${file}:${line}: ${name ?? operation}: expected ${describe(expected)}, got ${describe(got)}. ${explanation}`;
  });
  const passed = expectations.length - mismatches.length;
  return {
    json: { calls: expectations.length, passed, mismatches },
    text: [...lines, `${passed} of ${counted(expectations.length, 'call')} got the expected verdict.`].join('\n'),
    exitCode: mismatches.length > 0 ? 1 : 0,
  };
}

function describe({ verdict, reason, rules }: Pick<Expectation, 'verdict' | 'reason' | 'rules'>): string {
  const details = [reason, rules && `rules: ${rules.join(', ') || 'none'}`].filter(Boolean);
  return details.length > 0 ? `${verdict} (${details.join('; ')})` : verdict;
}
