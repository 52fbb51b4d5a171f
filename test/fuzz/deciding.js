// Signed releases that no command would make, and calls that no host would. Whatever the core then writes must verify.
import { equal, ok } from 'node:assert/strict';
import { compilePolicy } from '../../dist/hosts/node/policy/compile.js';
import { Authority } from '../../dist/hosts/portable/authority.js';
import { checkLog } from '../../dist/hosts/portable/verify-log.js';
import { keyOf, START } from '../../scripts/vectors/log-writer.js';
import { textOf } from '../support/json-core.js';
import { verifyLog } from '../support/second-verifier.js';
import { inputOf } from './abi.js';
import { mutateBytes, mutateValue } from './mutate.js';
import { platform, unlessRefused } from './platform.js';
import { withArtifactsResigned } from './resign.js';

const POLICY = `
taints: [private]
operations:
  pay:
    capability: write
    args: { amount: integer, "items[].price": number, rush: optional boolean, note: optional opaque }
  send: { capability: communicate, args: { to: list of email, via: host, file: path, text: string } }
  read: { capability: read, taints: [private] }
leases:
  support: { agents: [bot], operations: [pay, send, read], expires: 90d }
  desk: { agents: [clerk], operations: [pay], subjects: [customer], expires: 1d }
rules:
  cap: { effect: deny, operations: pay, all: [{ field: args.amount, above: 5000 }] }
  dear: { effect: ask, operations: pay, any: [{ field: "args.items[].price", between: [10, 20.5], absent: skip }] }
  night: { effect: ask, all: [{ field: time.hour, in: [3, 4] }, { field: tenant, not-equals: a, absent: match }] }
  leak:
    effect: quarantine
    operations: send
    all: [{ field: taints, has: private }, { field: args.to, not-under: example.com, absent: skip }]
  places:
    effect: deny
    operations: send
    any: [{ field: args.file, overlaps: /srv/keys }, { field: args.via, under: example.net }]
`;
const PLACES = { own: ['/srv/gate'], links: { '/srv/keys': '/mnt/keys' }, folds: { '/srv/É': '/srv/é' } };
const CALLS = [
  [
    { agent: 'bot', operation: 'pay', tenant: 'a', waiting: '1d'.repeat(16) },
    { amount: 1, items: [{ price: 11 }] },
  ],
  [
    { agent: 'clerk', operation: 'pay', subject: 'customer' },
    { amount: 5000, items: [], rush: true, note: [{}] },
  ],
  [
    { agent: 'bot', operation: 'send', carried: ['private'], inputs: [], places: PLACES },
    { to: ['a@example.com'], via: 'example.org', file: '/srv/É', text: '' },
  ],
  [{ agent: 'bot', operation: 'read', session: 's', purpose: 'p', withheld: 'PEP-STATE-UNAVAILABLE' }, { any: [1.5] }],
];

const compile = (text) => compilePolicy(text, { file: 'forewrit.yaml', now: START });
const line = (value) => `${JSON.stringify(value)}\n`;
const receiptKey = keyOf('receipt');
const CONTEXT = JSON.parse(String(inputOf('commit')).split('\n')[0]);

function releaseOf({ manifest, leases, rules }) {
  const file = JSON.parse(inputOf('load_release'));
  return withArtifactsResigned(file, () => {
    file.adapter.body.payload = manifest;
    file.rule.body.payload.rules = rules;
    file.policy.body.payload.leases = leases;
  });
}

export const RELEASE = JSON.stringify(releaseOf(compile(POLICY)));
const unchanged = await Authority.load(platform, RELEASE);

/** Whether the call was committed. If so, both verifiers accept its log, and `check` and `replay` agree with it. */
async function decide(authority, [request, args], moment = CONTEXT.moment) {
  const { core, trustFile: trust } = authority;
  const run = (...input) => core.run(...input).map(textOf);
  const call = line(request) + line(args);
  const checked = await unlessRefused(/^INPUT-INVALID$/, () => run('check', line(moment), call));
  await unlessRefused(/^INPUT-INVALID$/, () => run('explain', line(moment), call));
  const made = await unlessRefused(/^(INPUT|RCT)-/, () => run('commit', line({ ...CONTEXT, moment }), call));
  if (!made) return false;
  const [summary, , lines, cases] = made;
  const { head, message, results } = JSON.parse(summary);
  const signature = Buffer.from(receiptKey.sign(message), 'hex');
  const files = { log: lines + run('seal', line({ head, signer: CONTEXT.signer }), signature)[2] };
  const shown = `${line(moment)}${call}${files.log}${cases}`;
  equal(checked?.[0], results[0].slice(1, 3).join(' '), shown);
  ok((await checkLog(authority, { files })).intact, shown);
  verifyLog({ trust, files });
  equal(run('replay', `${lines.split('\n')[1]}\n`, cases)[0], '=', shown);
  return true;
}

export function call(random) {
  const [chosen, moment] = structuredClone([random.pick(CALLS), CONTEXT.moment]);
  for (let edits = 1 + random.below(3); edits > 0; edits--) {
    mutateValue(random, random.chance(0.1) ? moment : random.pick(chosen), CALLS);
  }
  return decide(unchanged, chosen, moment);
}

export async function release(random) {
  const file = JSON.parse(RELEASE);
  const payloads = [file.adapter, file.rule, file.policy, file.revocation].map(({ body }) => body.payload);
  withArtifactsResigned(file, () => mutateValue(random, random.pick([file, ...payloads]), payloads));
  await unlessRefused(/^RELEASE-/, () => unchanged.core.run('check_succession', JSON.stringify(file)));
  const authority = await unlessRefused(/^RELEASE-INVALID$/, () => Authority.load(platform, JSON.stringify(file)));
  if (!authority) return false;
  for (const each of CALLS) await decide(authority, each);
  return true;
}

/** The core loads whatever the compiler lets by. */
export async function policy(random) {
  const text = String(mutateBytes(random, POLICY));
  const draft = await unlessRefused(/^POLICY-INVALID$/, () => compile(text));
  if (draft) await Authority.load(platform, JSON.stringify(releaseOf(draft)));
  return draft !== undefined;
}
