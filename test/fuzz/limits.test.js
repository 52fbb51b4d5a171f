// Limits at their value and one past it. Those of JSON, logs, policies and the gate are tried beside their other tests.

import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import canonicalize from 'canonicalize';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chosenSources } from '../../dist/hosts/browser/files/intake.js';
import { readWhole } from '../../dist/hosts/browser/files/source.js';
import { Bundle } from '../../dist/hosts/browser/verify/check-bundle.js';
import { createVerifier } from '../../dist/hosts/edge/index.js';
import { Waiting } from '../../dist/hosts/node/gate/waiting.js';
import { compilePolicy } from '../../dist/hosts/node/policy/compile.js';
import { openCheckpoint } from '../../dist/hosts/portable/checkpoint.js';
import { Core } from '../../dist/hosts/portable/core.js';
import { judge, pack } from '../../dist/hosts/portable/dispatch/judge.js';
import { checkLog, openTrust } from '../../dist/hosts/portable/verify-log.js';
import { ALLOW, textOf as joined, keyOf, LogWriter, trustFile } from '../../scripts/vectors/log-writer.js';
import { textOf } from '../support/json-core.js';
import { vectorText } from '../support/vectors.js';
import { inputOf } from './abi.js';
import { platform } from './platform.js';
import { withArtifactsResigned } from './resign.js';

const MIB = 2 ** 20;
const file = trustFile();
const trust = await openTrust(platform, { trust: file });
const log = new LogWriter(file).commit([ALLOW]);
const core = new Core(platform.module);
core.load('load_release', inputOf('load_release'));

const names = (count) => Array.from({ length: count }, (_, n) => `n${1000 + n}`);
const envelope = (more) =>
  JSON.parse(
    textOf(core.run('envelope', JSON.stringify({ form: 'bytes', source: 's', taints: [], parents: [], ...more }))[0]),
  );

function expect(found, wanted) {
  if (found !== wanted) throw new Error(found);
}

function loadChanged(change) {
  const release = JSON.parse(inputOf('load_release'));
  withArtifactsResigned(release, () => change(release));
  new Core(platform.module).load('load_release', JSON.stringify(release));
}

const identity = (name) => (bytes) => {
  const [moment, request, args] = String(inputOf('check')).split('\n');
  const text = JSON.stringify({ ...JSON.parse(request), [name]: 'é'.repeat(512) + 'x'.repeat(bytes - 1024) });
  expect(textOf(core.run('check', `${moment}\n${text}\n${args}`)[0]), 'allow PDP-ALLOWED');
};

const profile = (more) =>
  compilePolicy(
    JSON.stringify({
      operations: { op: { capability: 'write', approval: 'p' } },
      approvals: { p: { roles: { owner: names(17) }, ...more } },
    }),
    { file: 'forewrit.yaml', now: 0 },
  );

const bundle = JSON.parse(vectorText('dispatch/valid-one-approval.json'));
const INBOX = `inbox/${bundle.request_id}`;

/** With every signature believed, and no gate decision to match. */
async function bundleReason(more, requestId = bundle.request_id) {
  const question = { stage: 'issue', requestId, now: bundle.now };
  return (await judge(core, () => true, pack({ ...bundle.files, ...more }), question)).reason_code;
}

/** These inputs have other faults, so all that is asked is whether the limit is the reason. */
const unless = (refusal, reasonFor) => async (count) => {
  if ((await reasonFor(count)) === refusal) throw new Error(refusal);
};

const LIMITS = {
  'bytes in a name': [
    128,
    /LOG-LINE-MALFORMED/,
    async (count) => {
      const { files } = new LogWriter(file).commit([{ ...ALLOW, agent: 'a'.repeat(count) }]);
      expect((await checkLog(trust, { files })).fault?.code, undefined);
    },
  ],
  ...Object.fromEntries(
    ['subject', 'tenant', 'purpose', 'session'].map((name) => [
      `bytes in a ${name}`,
      [1024, /PDP-REQUEST-MALFORMED/, identity(name)],
    ]),
  ),
  'taints on an envelope, with `untrusted`': [32, /32 taints/, (count) => envelope({ taints: names(count - 1) })],
  'parents of an envelope': [
    256,
    /limit/,
    (count) => envelope({ parents: names(count).map((source) => envelope({ source })) }),
  ],
  'taints in a manifest, beside the nine built in,': [
    23,
    /limit/,
    (count) => loadChanged(({ adapter }) => Object.assign(adapter.body.payload, { taints: names(count) })),
  ],
  'grants in an authorization': [
    256,
    /limit/,
    (count) =>
      loadChanged((release) => {
        const { grants } = release.trust.authorizations[0].body.payload;
        for (const name of names(count - grants.length))
          grants.push({ name, key: keyOf(name).publicKey, roles: ['override-authorizer'] });
      }),
  ],
  "bytes in an artifact's body": [
    4 * MIB,
    /limit of 4 MiB/,
    (count) =>
      loadChanged(({ policy: { body } }) => {
        const lease = Object.assign(body.payload.leases.support, { subjects: [''] });
        lease.subjects = ['x'.repeat(count - canonicalize(body).length)];
      }),
  ],
  'bytes in a checkpoint': [
    MIB,
    /limit of 1 MiB/,
    (count) => {
      const note = (length) => `${log.checkpoint()}— ${'w'.repeat(length)} AAAAAAAA\n`;
      return openCheckpoint(trust, note(count - Buffer.byteLength(note(0))));
    },
  ],
  'checkpoints in a request to the edge handler': [
    64,
    /at most 64/,
    async (count) => {
      const headers = {
        'forewrit-checkpoint': Array(count).fill(Buffer.from(log.checkpoint()).toString('base64')).join(),
      };
      const request = new Request('http://127.0.0.1/log', { method: 'POST', body: joined(log.lines), headers });
      const answer = await (await createVerifier({ module: platform.module, trust: file }).fetch(request)).json();
      expect(answer.error?.message ?? answer.complete, true);
    },
  ],
  'bytes of requests that wait': [
    256 * MIB,
    /no room/,
    (count) => {
      const call = { request: { operation: 'pay', agent: 'bot' }, argsText: '{"to":"größe"}' };
      const draft = (entries) => new Waiting().draft(call, 'a'.repeat(64), 0, entries);
      if (!draft([{ size: count - draft([]).entry.size }])) throw new Error('no room');
    },
  ],
  'files in the viewer': [
    50_000,
    /over 50,000 files/,
    (count) => chosenSources(Array(count).fill({ name: 'a.jsonl', size: 0 })),
  ],
  'bytes in a file that the viewer reads whole': [
    64 * MIB,
    /limit of 64 MiB/,
    (size) => readWhole({ path: 'trust.json', size, content: new Blob([new Uint8Array(size)]) }),
  ],
  "requests in the viewer's inbox": [
    100,
    /over 100 requests/,
    (count) => {
      const plan = (name) => ({ path: `inbox/${name}/action-plan.json`, size: 2, content: new Blob(['{}']) });
      return Array.fromAsync(Bundle.allIn(platform, names(count).map(plan)));
    },
  ],
  'approvals in a profile': [16, /1 to 16/, (count) => profile({ count })],
  'kinds of evidence in a profile': [16, /limit is 16/, (count) => profile({ evidence: names(count) })],
  "levels in a bundle's document": [
    512,
    /512/,
    (count) => core.run('canonicalize_dispatch', '['.repeat(count) + ']'.repeat(count)),
  ],
  "bytes in a bundle's file": [
    4 * MIB,
    /file_too_large/,
    async (count) => {
      const path = `${INBOX}/artifacts/identity.json.sig`;
      expect(await bundleReason({ [path]: bundle.files[path].padEnd(count) }), await bundleReason({}));
    },
  ],
  "bytes in a bundle's request id": [
    128,
    /request_id_invalid/,
    unless('request_id_invalid', (count) => bundleReason({}, 'r'.repeat(count))),
  ],
  'artifacts in a bundle': [
    256,
    /evidence_population_or_path_invalid/,
    unless('evidence_population_or_path_invalid', (count) =>
      bundleReason(Object.fromEntries(names(count - 3).map((name) => [`${INBOX}/artifacts/${name}.json`, '{}\n']))),
    ),
  ],
};

for (const [what, [limit, refusal, attempt]] of Object.entries(LIMITS)) {
  test(`${limit} ${what} pass, and one more does not`, async () => {
    await attempt(limit);
    const refused = await (async () => attempt(limit + 1))().then(
      () => 'accepted',
      ({ message }) => message,
    );
    assert.match(refused, refusal);
  });
}

function underCap(name, mib) {
  const heavy = fileURLToPath(new URL('heavy.js', import.meta.url));
  const output = execFileSync(process.execPath, [`--max-old-space-size=${mib}`, heavy, name], { timeout: 60_000 });
  const { answers, peakMib } = JSON.parse(output);
  assert.ok(peakMib < mib, `it took ${peakMib} MiB`);
  return answers;
}

test('a policy of 4 MiB of stray brackets, openings or documents is refused in little memory', () => {
  const expected = [...Array(2).fill(/not valid YAML/), ...Array(4).fill(/nested too deeply/), /second YAML document/];
  const answers = underCap('junkPolicies', 256);
  for (const [index, message] of expected.entries()) assert.match(answers[index], message);
});

test('a bundle may have 64 MiB, and not a byte more', () => {
  assert.equal(underCap('largestBundle', 512), ['authorized', 'file_too_large']);
});

test.run();
