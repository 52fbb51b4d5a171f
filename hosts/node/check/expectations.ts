// A YAML or JSON list of calls, each with the verdict that it should get.
import { readFileSync } from 'node:fs';
import { Reason } from '../../../core/codes.js';
import type { Core } from '../../portable/core.js';
import { ForewritError } from '../../portable/errors.js';
import type { Verdict } from '../../portable/formats.js';
import type { Draft } from '../../portable/payloads.js';
import { DATE_FORMS, parseDate } from '../policy/dates.js';
import { LIMITS } from '../policy/limits.js';
import { Place } from '../policy/place.js';
import { Problems } from '../policy/problems.js';
import { closest, quoted, suggestion } from '../policy/wording.js';
import { parseYaml } from '../policy/yaml-syntax.js';
import { TreeReader } from '../policy/yaml-tree.js';
import { parseStrictly } from './strict-json.js';
import { agentsOf, type Caller, type TrialCall, taintsOf } from './trial.js';

const KEYS = 'operation args expect agent subject tenant purpose taints at reason rules name'.split(' ');
const VERDICTS: Verdict[] = ['allow', 'ask', 'deny', 'quarantine'];
const REASONS: string[] = Object.values(Reason);
const EXAMPLE = 'Write a list of calls, each like: - { operation: NAME, args: {}, expect: allow }';

export interface Expectation {
  line: number;
  name: string | undefined;
  call: TrialCall;
  verdict: Verdict;
  reason: string | undefined;
  /** If given, exactly these must match. Sorted. */
  rules: string[] | undefined;
}

/** Throws a PolicyError that lists the file's mistakes. `defaults` stand for what a call leaves out. */
export function readExpectations(file: string, draft: Draft, defaults: Caller, core: Core): Expectation[] {
  const text = readText(file)
    .replace(/^\ufeff/, '')
    .replace(/\r\n?/g, '\n');
  const problems: Problems = new Problems(file, text);
  if (text.length > LIMITS.fileBytes) problems.stop(0, 'the file is over the limit of 4 MiB.', 'Split it.');
  if (text.includes('\0')) problems.stop(0, 'the file has zero bytes, as UTF-16 does.', 'Save it as UTF-8.');
  const contents = parseYaml(text, problems);
  const tree = contents && new TreeReader(text, problems).read(contents);
  if (!tree || !Array.isArray(tree.value) || tree.value.length === 0) {
    const isPolicy = tree?.children?.has('operations');
    const fix = isPolicy ? 'To check a policy, name it with --policy.' : EXAMPLE;
    problems.stop(tree?.offset ?? 0, 'the file is not a list of calls.', fix);
  }
  let line = 1;
  let counted = 0;
  const expectations = new Place(problems, tree).items().flatMap((place, index) => {
    for (const end = tree.children?.get(index)?.offset ?? 0; counted < end; counted++)
      if (text[counted] === '\n') line++;
    const expectation = readExpectation(place, draft, defaults, core);
    return expectation ? [{ ...expectation, line }] : [];
  });
  problems.throwIfAny();
  return expectations;
}

function readText(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    const why = code === 'ENOENT' ? 'there is no such file' : code;
    throw new ForewritError('FILE-UNREADABLE', `cannot read ${file}: ${why}. See \`forewrit check --help\``, { cause });
  }
}

function readExpectation(place: Place, draft: Draft, defaults: Caller, core: Core) {
  const keys = place.entries().map(([key]) => key);
  if (keys.length === 0) return place.report('this is not a call.', EXAMPLE);
  for (const key of keys.filter((written) => !KEYS.includes(written)))
    place.at(key).reportKey(`a call has no key ${quoted(key)}.`, suggestion(key, KEYS));
  const need = (key: string, fix: string): void => {
    if (!keys.some((written) => closest(written, KEYS) === key)) place.report(`this call has no ${key}.`, fix);
  };
  need('operation', 'Add operation: NAME.');
  need('expect', 'Add expect: allow, ask, deny or quarantine.');
  if (defaults.agent === undefined) need('agent', 'Add agent: NAME, or give --agent.');

  const reason = choiceAt(place.at('reason'), 'reason', REASONS, 'Copy it from the output of `forewrit check`.');
  // A misspelt name is denied, so it would pass for any expected denial. Only a reason says that it is meant.
  const operations = reason ? undefined : Object.keys(draft.manifest.operations);
  const agents = reason ? undefined : agentsOf(draft);
  const meant = (code: string): string => `If that is the point of this call, add reason: ${code}.`;
  const listAt = (key: string, known: string[]): string[] | undefined =>
    keys.includes(key)
      ? place
          .at(key)
          .items()
          .flatMap((item) => choiceAt(item, key, known, 'The policy does not have it.') ?? [])
      : undefined;
  const call: TrialCall = {
    operation: choiceAt(place.at('operation'), 'operation', operations, meant(Reason.OPERATION_UNKNOWN)) ?? '',
    args: keys.includes('args') ? jsonAt(place.at('args'), core) : {},
    agent: choiceAt(place.at('agent'), 'agent', agents, meant(Reason.LEASE_MISSING)) ?? defaults.agent ?? '',
    subject: textAt(place.at('subject'), 'subject') ?? defaults.subject,
    tenant: textAt(place.at('tenant'), 'tenant') ?? defaults.tenant,
    purpose: textAt(place.at('purpose'), 'purpose') ?? defaults.purpose,
    taints: listAt('taints', taintsOf(draft)) ?? defaults.taints,
    at: timeAt(place.at('at')) ?? defaults.at,
  };
  const verdict = choiceAt(place.at('expect'), 'expect', VERDICTS) as Verdict;
  const ids = draft.rules.map(({ id }) => id);
  const rules = listAt('rules', ids);
  return { name: textAt(place.at('name'), 'name'), call, verdict, reason, rules: rules && [...new Set(rules)].sort() };
}

/** Text is taken as written, so the subject 007 is "007". */
function textAt(place: Place, key: string): string | undefined {
  const { value, bare } = place;
  if (value === undefined) return undefined;
  if (value === null || value === '') return place.report(`${key} has no value.`, 'Give it one.');
  if (typeof value === 'object') return place.report(`${key} cannot be ${place.shown}.`, 'Write a single value.');
  return bare ?? String(value);
}

function choiceAt(place: Place, key: string, known: string[] | undefined, otherwise = ''): string | undefined {
  const text = textAt(place, key);
  if (text === undefined || !known || known.includes(text)) return text;
  return place.report(`${key} cannot be ${quoted(text)}.`, suggestion(text, known, otherwise));
}

function timeAt(place: Place): number | undefined {
  const text = textAt(place, 'at');
  if (text === undefined) return undefined;
  return parseDate(text, 'first') ?? place.report(`at cannot be ${quoted(text)}.`, `Write ${DATE_FORMS}.`);
}

/** YAML reads 007 as 7 and rounds a 64-bit id, so a number must pass as JSON text. */
function jsonAt(place: Place, core: Core): unknown {
  const { value, bare = '' } = place;
  if (Array.isArray(value)) return place.items().map((item) => jsonAt(item, core));
  if (typeof value === 'object' && value !== null)
    return Object.fromEntries(place.entries().map(([name, member]) => [name, jsonAt(member, core)]));
  if (typeof value !== 'number') return value;
  try {
    return parseStrictly(core, bare);
  } catch (error) {
    return place.report(`${(error as Error).message}.`, 'Write a number as JSON does, or put it in quotes.');
  }
}
