// gate.check against Cedar with its policies parsed beforehand. Every rule is about the operation that is called,
// and none matches, so neither side can stop early.
import { createRequire } from 'node:module';
import { BOT, Project } from '../support/project.js';
import { microsecondsOf, sideBySide } from './measure.js';

const cedar = createRequire(import.meta.url)('@cedar-policy/cedar-wasm/nodejs');

const argsOf = (n) => ({ amount: n % 1000, to: `acct-${n % 97}` });

/** Half compare a number first, and half a string. */
const rulesOf = (count) =>
  Array.from({ length: count }, (_, n) => ({ limit: n % 2 ? 5000 + n : 0, account: `blocked-${n}` }));

function ourPolicy(rules) {
  const lines = rules.map(
    ({ limit, account }, n) =>
      `  r${n}: { effect: deny, operations: [pay], all: [{ field: args.amount, above: ${limit} }, { field: args.to, equals: ${account} }] }`,
  );
  return `
operations:
  pay: { capability: write, args: { amount: integer, to: string } }
leases:
  support: { agents: [bot], operations: [pay], expires: 90d }
rules:
${lines.join('\n')}
`;
}

function cedarCheck(rules) {
  const forbids = rules.map(
    ({ limit, account }) =>
      `forbid(principal, action == Action::"pay", resource) when { context.amount > ${limit} && context.to == "${account}" };`,
  );
  const staticPolicies = ['permit(principal == Agent::"bot", action == Action::"pay", resource);', ...forbids].join(
    '\n',
  );
  const id = `rules-${rules.length}`;
  if (cedar.preparsePolicySet(id, { staticPolicies }).type !== 'success') throw new Error('Cedar refused the policies');
  const scope = {
    principal: { type: 'Agent', id: 'bot' },
    action: { type: 'Action', id: 'pay' },
    resource: { type: 'Tool', id: 'pay' },
  };
  return (n) => {
    const answer = cedar.statefulIsAuthorized({ ...scope, context: argsOf(n), preparsedPolicySetId: id, entities: [] });
    if (answer.response?.decision !== 'allow') throw new Error('Cedar did not allow the call');
  };
}

async function compare(count, target) {
  const rules = rulesOf(count);
  const gate = await Project.create(ourPolicy(rules)).open({ handlers: {} });
  const check = (n) => {
    if (gate.check('pay', argsOf(n), BOT).verdict !== 'allow') throw new Error('the gate did not allow the call');
  };
  const theirs = cedarCheck(rules);
  const [ours, yardstick] = await sideBySide(
    7,
    () => microsecondsOf(check, 300),
    () => microsecondsOf(theirs, 300),
  );
  await gate.close();
  return {
    work: `gate.check, ${count} rules, against Cedar`,
    ours,
    yardstick,
    unit: 'µs',
    ratio: yardstick / ours,
    target,
  };
}

export async function run() {
  return [await compare(10, 5), await compare(256, 30)];
}
