// The calls of vectors/abi.json. Their answers are recorded from the core, so that any change to one shows in review.
import { smallLog, trusts } from './log.js';
import {
  DEPLOYMENT,
  digestOf,
  EXPIRES,
  keyOf,
  PRIMARY,
  START,
  sha256,
  signArtifact,
  signatureLine,
  ZERO,
} from './log-writer.js';

function release() {
  const trust = trusts.plain;
  const authorization = digestOf(trust.authorizations[0]);
  const signed = (kind, role, payload) => signArtifact('admin', { kind, role, authorization, payload });
  const pay = { capability: 'write', args: { type: 'object', fields: { amount: { type: 'integer' } } }, taints: [] };
  const conditions = [{ field: 'args.amount', operator: 'above', values: [5000] }];
  const parts = {
    adapter: signed('adapter', 'adapter-publisher', { operations: { pay }, taints: [] }),
    'executable-bundle': signed('executable-bundle', 'adapter-publisher', { modules: {} }),
    rule: signed('rule', 'rule-publisher', { rules: [{ id: 'cap', effect: 'deny', match: 'all', conditions }] }),
  };
  const policy = signed('policy', 'policy-administrator', {
    ...Object.fromEntries(Object.entries(parts).map(([kind, artifact]) => [kind, digestOf(artifact)])),
    leases: { support: { agents: ['bot'], operations: ['pay'], expires: EXPIRES } },
    settings: { wholeArguments: false, caseRetention: null, segmentBytes: 1 << 24 },
  });
  const revocation = signed('revocation', 'policy-administrator', { keys: [], leases: [], overrides: [] });
  return { '@format': 'forewrit-release/1', trust, ...parts, policy, revocation };
}

const lines = (...values) =>
  values.map((value) => `${typeof value === 'string' ? value : JSON.stringify(value)}\n`).join('');
const hex = (...parts) => Buffer.from(parts.join(''), 'hex');
const u64 = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer).toString('hex');

/** Text where the bytes are plain text, so that a person can read the file. */
function encode(bytes) {
  const text = Buffer.from(bytes).toString();
  return /[^\n\x20-\x7e—]/.test(text) ? { hex: Buffer.from(bytes).toString('hex') } : text;
}

export function abiVectors(freshCore) {
  const calls = [];
  let core = freshCore();
  function call(name, ...parts) {
    const input = Buffer.concat(parts.map((part) => Buffer.from(part)));
    const entry = { export: name, input: encode(input) };
    calls.push(entry);
    if (name.startsWith('load_')) core = freshCore();
    try {
      entry.sections = core.run(name, input).map(encode);
    } catch (error) {
      entry.refusal = error.code;
    }
    return entry.sections;
  }
  primitives(call);
  verifying(call);
  deciding(call);
  const description =
    'Calls to make in this order, each with its sections or the code of its refusal. Each load_ export starts a new instance. Bytes are text, or { hex }. docs/abi.md has the rules.';
  return { '@format': 'forewrit-vectors/1', description, calls };
}

function primitives(call) {
  const [first, second] = [sha256('first'), sha256('second')];
  const root = sha256(hex('01', first, second));
  const key = keyOf('receipt');
  call('sha256', 'abc');
  call('canonicalize', '{"b": [1.50, 1e21, -0], "a": "\\u0041"}');
  call('canonicalize', '{"a":1,"a":2}');
  call('canonicalize_dispatch', '{"b": 12345678901234567890, "a": null}');
  call('canonicalize_dispatch', '1.5');
  call('tree_root', hex(u64(1), first, second));
  call('tree_root', hex(u64(3), first));
  call('prove_inclusion', hex(u64(1), u64(1), first, second));
  call('check_inclusion', hex(u64(1), u64(2), second, root, first));
  call('check_inclusion', hex(u64(0), u64(2), second, root, first));
  call('check_consistency', hex(u64(1), u64(2), first, root, second));
  call('screen_signature', hex(key.publicKey, key.sign('message')), 'message');
  call('screen_signature', hex(ZERO, key.sign('message')), 'message');
  call('open_note', lines('example', key.publicKey), `text\n\n${signatureLine('example', 'receipt', 'text\n')}`);
  call('envelope', lines({ form: 'bytes', source: 'user', taints: ['sensitive'], parents: [] }), 'content');
  call(
    'check_dispatch',
    lines({ stage: 'dispatch', requestId: 'r1', now: '2030-01-01T00:00:00Z', files: {}, forged: -1 }),
  );
  const clean = { position: 'reaches', commits: [], tornBytes: 0, overrun: false };
  call('plan_recovery', lines({ exit: 'settled', primary: { ...clean, tornBytes: 7 }, fallback: clean }));
}

function verifying(call) {
  const log = smallLog();
  call('load_trust', '{}');
  call('load_trust', lines(trusts.plain));
  call('artifact_message', lines(trusts.plain.authorizations[0].body));
  call('scan', lines({ known: [] }), log.files['1.jsonl'].slice(0, -1));
  call('scan', lines({ known: [], end: true }), log.files['1.jsonl'].slice(0, -1));
  const { header, head } = JSON.parse(
    call('scan', lines({ known: [], quick: true, end: true }), log.files['1.jsonl'])[0],
  );
  call('join', lines({ runs: [{ start: header, end: head, notes: [] }], known: [log.head] }));
  call('verify_proof', lines('', log.proof(1)));
  call('open_checkpoint', log.checkpoint());
  call('open_checkpoint', log.checkpoint({ key: 'admin' }));
}

function deciding(call) {
  const moment = { clock: START, epoch: 0, highest: 0, mode: 'normal', recovery: 0 };
  const request = { agent: 'bot', operation: 'pay' };
  const key = keyOf('receipt');
  const empty = { deployment: DEPLOYMENT, store: PRIMARY, segment: 0, size: 0, authorization: 0, frontier: [] };
  const context = { head: { ...empty, last: ZERO, seal: ZERO }, moment, seed: '5e'.repeat(16), signer: key.publicKey };
  call('load_release', lines(release()));
  call('check_succession', lines(release()));
  call('check', lines(moment, request, { amount: 120 }));
  call('explain', lines(moment, request, { amount: 9000 }));
  call('bind_request', lines({ key: sha256('a request'), salt: '5a'.repeat(16) }));
  const note = '+{"count":2,"event":"refused","reason":"PEP-STATE-UNAVAILABLE"}';
  const [summary, , receipts, cases] = call('commit', lines(context, note, request, { amount: 120 }));
  const { head, message } = JSON.parse(summary);
  call('seal', lines({ head, signer: key.publicKey }), hex(key.sign(message)));
  call('replay', lines(receipts.split('\n')[2]), cases);
}
