import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { compilePolicy, PolicyError } from '../dist/hosts/node/policy/compile.js';
import { ForewritError } from '../dist/hosts/portable/errors.js';
import { seeded } from './support/random.js';

const POLICY = `operations:
  pay:
    capability: write
    args:
      amount: integer
      rate: number
      urgent: boolean
      code: string
      note: optional string
      blob: opaque
      file: path
      site: host
      to: email
      items[].price: number
  look: { capability: read }
leases:
  support:
    agents: [support-bot]
    operations: [pay]
    expires: 90d
  audit: { agents: auditor, operations: look, expires: 1d }
rules:
  cap:
    effect: deny
    operations: pay
    all:
      - { field: args.amount, above: 5000 }
`;

const compile = (text) =>
  compilePolicy(text, { file: 'forewrit.yaml', now: Date.UTC(2030, 0), revokedLeases: ['old'] });

function errorOf(text) {
  try {
    compile(text);
  } catch (error) {
    if (error instanceof PolicyError) return error;
    throw error;
  }
  assert.unreachable('the policy compiled');
}

function assertOneProblem(text, line, expected) {
  const { problems, message } = errorOf(text);
  assert.is(problems.length, 1, message);
  assert.match(message, expected, message);
  assert.is(problems[0].line, line, message);
  assert.ok(problems[0].fix, message);
}

const EDITS = [
  ['rules:', 'rule:', 22, /unknown key "rule". Did you mean rules\?/],
  ['operations:\n', 'operation:\n', 1, /Did you mean operations\?/],
  ['effect:', 'efect:', 24, /Did you mean effect\?/],
  ['    effect: deny\n', '', 23, /rule "cap" has no effect. .*deny, quarantine or ask/],
  ['effect: deny', 'effect: allow', 24, /Use deny, quarantine or ask/],
  ['write', 'wirte', 3, /Did you mean write\?/],
  ['optional string', 'optional strnig', 9, /Did you mean optional string\?/],
  ['optional string', 'list of optional string', 9, /A type is written like/],
  ['optional string', '[string]', 9, /args.note of operation "pay" cannot be a list/],
  ['optional string', '{ a: { b: int } }', 9, /args.note.a.b .*Did you mean integer\?/],
  ['note:', 'code.x:', 9, /conflicts with an earlier declaration/],
  ['note:', 'items.x:', 14, /conflicts with an earlier declaration/],
  ['note:', 'a[0]:', 9, /cannot have an argument named "a\[0\]"/],
  ['note:', 'a.__proto__:', 9, /cannot have an argument named/],
  ['note:', '__proto__:', 9, /__proto__ cannot be a name/],
  ['note:', 'code:', 9, /"code" appears twice/],
  ['read }', 'read, args: }', 15, /args of operation "look" has no value/],
  ['read }', 'read, taints: sensitve }', 15, /unknown taint "sensitve". Did you mean sensitive\?/],
  ['read }', 'read, base: ~/x }', 15, /not expanded/],
  ['  support:', '  old:', 17, /lease "old" was revoked/],
  ['  support:', '  my lease:', 17, /cannot have that name/],
  ['[pay]', '[pya]', 19, /unknown operation "pya". Did you mean pay\?/],
  ['[pay]', '[]', 19, /is empty/],
  ['[pay]', '[pay.*]', 19, /no wildcards/],
  ['[pay]', '[*]', 19, /no wildcards/],
  ['[support-bot]', '[007]', 18, /Put it in quotes: "007"/],
  ['90d', '90d\n    subjects:', 21, /subjects of lease "support" has no value/],
  ['90d', '90d\n    subjects: "*"', 21, /no wildcards/],
  ['90d', '90d\n    subjects: ana, bo', 21, /write \[ana, bo\]/],
  ['90d', '2029-12-31', 20, /expired at 2029-12-31T23:59:59.999Z/],
  ['90d', '0d', 20, /expired/],
  ['90d', '2031-02-29', 20, /cannot be "2031-02-29"/],
  ['90d', '2031-01-01T10:00:00', 20, /with its offset/],
  ['90d', '01/02/2031', 20, /a date such as/],
  ['90d', '9000y', 20, /before the year 10000/],
  ['expires: ', 'expires:\u00a0', 20, /no-break space/],
  [/.*/s, '```yaml\n$&```', 1, /Markdown fence/],
  ['    expires', '\texpires', 20, /indented with a tab/],
  ['operations: pay', 'operations: [pay, look]', 27, /which look does not declare. .*operations: \[pay\]/],
  ['operations: pay', 'operations: look', 27, /Add args to look/],
  ['read }', 'read }\n  x: { capability: read, args: { a: list of } }', 16, /cannot be "list of"/],
  [/ {4}operations: pay.*/s, '', 23, /no operations and no conditions/],
  [/all:.*/s, 'all: []', 26, /is empty/],
  [/all:.*/s, 'all:', 26, /has no value/],
  [/$/, '    any: [{ field: args.amount, above: 1 }]', 28, /both all and any/],
  [/$/, '---\nrules:', 28, /second YAML document/],
  [/$/, 'version: 2', 28, /Write version: 1/],
  [/$/, 'cases: { retain: 0d }', 28, /cases.retain cannot be "0d"/],
  [/$/, 'log: { segment: 16MB }', 28, /KiB or MiB/],
  [/$/, 'taints: &loop [*loop]', 28, /no such anchor/],
  [/$/, 'log: { <<: 1 }', 28, /only maps/],
  [/.*/s, '# nothing yet\n', 1, /the file is empty/],
  [/.*/s, '- pay', 1, /the policy cannot be a list/],
];

for (const [from, to, line, expected] of EDITS) {
  test(`${from} changed to ${JSON.stringify(to)}`, () => assertOneProblem(POLICY.replace(from, to), line, expected));
}

const CONDITIONS = [
  ['amount, above: 1', /not a field. Did you mean args.amount\?/],
  ['tennant, equals: a', /Did you mean tenant\?/],
  ['args.items.price, above: 1', /Did you mean args.items\[\].price\?/],
  ['args.items[].price, above: 1', /Put the name in quotes/],
  ['"args.code[]", equals: a', /not a list/],
  ['args.items, has: 1', /is an object. .*args.items\[\].price/],
  ['args.blob, equals: a', /args.blob of pay is opaque/],
  ['args.blob.x, equals: a', /args.blob of pay is opaque/],
  ['args.amount', /no operator/],
  ['args.amount, abov: 1', /Did you mean above\?/],
  ['args.amount, above: 1, below: 5', /both above and below/],
  ['args.amount, above:', /has no value/],
  ['args.code, above: 1', /cannot use above on args.code/],
  ['args.code, has: a', /cannot use has/],
  ['taints, equals: secret', /Use has\./],
  ['args.note, equals: a', /can be absent. Add absent: match/],
  ['subject, equals: a', /can be absent/],
  ['"args.items[].price", above: 1', /can be empty/],
  ['args.amount, above: "5000"', /not a number/],
  ['args.amount, above: 5,000', /splits 5,000 at the comma/],
  ['args.rate, above: 1,5', /splits 1,5 at the comma/],
  ['args.amount, in: [5,000]', /splits 5,000 at the comma/],
  ['args.amount, above: .inf', /finite number/],
  ['args.amount, equals: 9007199254740993', /9007199254740993, which is too large/],
  ['args.amount, equals: 1.5', /no integer equals/],
  ['args.amount, equals: [1, 2]', /cannot be a list/],
  ['args.amount, in: []', /is empty/],
  ['args.amount, between: [1]', /two ends/],
  ['args.amount, between: [9, 1]', /low end first/],
  ['args.amount, between: [1.2, 1.8]', /no integer fits/],
  ['args.urgent, equals: yes', /true or false/],
  ['args.code, equals: 007', /Put it in quotes: "007"/],
  ['args.code, in: [a, 1.10]', /Put it in quotes: "1.10"/],
  ['args.code, equals: “a”', /curly quotes/],
  ['args.code, equals: a\u00a0', /invisible character/],
  ['args.code, equals: !a', /as a tag/],
  ['args.code, equals: "\\ud800"', /surrogate/],
  ['args.site, under: "*.example.com"', /Write under: example.com/],
  ['args.site, under: *.example.com', /no wildcards/],
  ['args.site, equals: "https://example.com"', /no scheme/],
  ['args.site, under: "192.0"', /no address ranges/],
  ['args.to, not-under: "@example.com"', /Write not-under: example.com/],
  ['args.to, equals: example.com', /Write under: example.com/],
  ['args.file, under: ~/.ssh', /not expanded/],
  ['args.file, under: src/**', /no globs/],
  ['taints, has: secrte', /Did you mean secret\?/],
  ['agent, not-equals: suport-bot', /Did you mean support-bot\?/],
  ['agent, equals: auditor', /no such agent has a lease for its operations/],
  ['capability, equals: exec', /Did you mean execute\?/],
  ['capability, equals: read', /none of its operations has such a capability/],
  ['capability, not-equals: write', /can never match/],
  ['time, below: 2030-01-01', /that time has passed/],
  ['time, above: 5', /not a time/],
  ['time.hour, above: 23', /no hour fits/],
  ['time.hour, equals: 24', /from 0 to 23/],
  ['time.hour, between: [22, 6]', /wraps round/],
  ['time.weekday, equals: 0', /1 to 7/],
];

const withConditions = (conditions) =>
  POLICY.replace(/ {6}- .*\n/, conditions.map((condition) => `      - { field: ${condition} }\n`).join(''));

for (const [condition, expected] of CONDITIONS) {
  test(`the condition ${condition}`, () => assertOneProblem(withConditions([condition]), 27, expected));
}

const CONTRADICTIONS = [
  ['args.amount, above: 1', 'args.amount, below: 2'],
  ['args.rate, above: 1', 'args.rate, between: [0, 1]'],
  ['args.amount, between: [1, 2]', 'args.amount, not-in: [1, 2]'],
  ['args.code, equals: a', 'args.code, in: [b, c]'],
  ['args.urgent, not-equals: true', 'args.urgent, not-equals: false'],
  ['args.note, equals: a, absent: match', 'args.note, equals: b, absent: skip'],
  ['args.site, under: example.com', 'args.site, under: myexample.com'],
  ['args.to, under: a.example.com', 'args.to, not-under: example.com'],
  ['args.file, under: src', 'args.file, under: src2'],
  ['time.hour, above: 18', 'time.hour, below: 8'],
];

for (const group of CONTRADICTIONS) {
  test(`${group.join(' and ')} contradict in all, but not in any`, () => {
    assertOneProblem(withConditions(group), 28, /can never match: no \S+ meets all/);
    assert.is(compile(withConditions(group).replace('all:', 'any:')).rules[0].conditions.length, 2);
  });
}

test('an argument has one type across a rule, except that integer and number mix', () => {
  const withType = (type, condition) =>
    withConditions([condition])
      .replace('read }', `read, args: { amount: ${type} } }`)
      .replace('    operations: pay\n', '');
  assertOneProblem(withType('string', 'args.amount, equals: 1'), 26, /integer in pay but string in look/);
  assertOneProblem(withType('optional number', 'args.amount, equals: 1'), 26, /can be absent/);
  assert.equal(compile(withType('number', 'args.amount, equals: 1.5')).rules[0].conditions[0].values, [1.5]);
});

test('a problem has a position, a message and a fix', () => {
  const error = errorOf(`\ufeff${withConditions(['args.amout, above: 1']).replaceAll('\n', '\r\n')}`);
  const [message, fix] = ['rule "cap" reads args.amout, which pay does not declare.', 'Did you mean args.amount?'];
  assert.instance(error, ForewritError);
  assert.is(error.code, 'POLICY-INVALID');
  assert.equal(error.problems, [{ file: 'forewrit.yaml', line: 27, column: 18, message, fix }]);
  assert.is(error.message, `forewrit.yaml:27:18: ${message} ${fix}`);
});

test('mistakes of every kind are reported together, in order', () => {
  const text = `${withConditions(['args.amout, above: 1'])}extra: 1`.replace('read }', 'raed }').replace('90d', '0d');
  assert.equal(
    errorOf(text).problems.map(({ line }) => line),
    [15, 20, 27, 28],
  );
});

test('control and bidirectional characters are escaped', () => {
  const { message } = errorOf(`${POLICY}"a\\e[2J\\n\\u202e\\x9b": 1`);
  assert.match(message, '"a\\u{1b}[2J\\u{a}\\u{202e}\\u{9b}"');
});

test('a damaged file either compiles or is explained', () => {
  const random = seeded(1);
  const pieces = [...'[]{}:,-*&!?|>"\'#\n\t ', '', '', ': ', '- ', '? ', '<<: ', 'null', '[]', '{}', '1', '&a ', '*a'];
  for (let round = 0; round < 1500; round++) {
    let text = POLICY;
    for (let edits = 1 + random.below(2); edits > 0; edits--) {
      const at = random.below(text.length);
      text = text.slice(0, at) + random.pick(pieces) + text.slice(at + random.below(12));
    }
    try {
      compile(text);
    } catch (error) {
      assert.instance(error, PolicyError, `${error.stack}\n${text}`);
      for (const { fix } of error.problems) assert.ok(fix, error.message);
    }
  }
});

test.run();
