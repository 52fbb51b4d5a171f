// A second verifier, written from docs/log-format.md with node:crypto and `canonicalize`. It shares no code with the
// first or with the writer of the vectors. It says only whether a log is intact and complete, and throws at any fault.
import { ok as need } from 'node:assert';
import { createHash, createPublicKey, verify } from 'node:crypto';
import canonicalize from 'canonicalize';

const ZERO = '0'.repeat(64);
const raw = (hex) => Buffer.from(hex, 'hex');
const sha = (...parts) =>
  createHash('sha256')
    .update(Buffer.concat(parts.map((part) => Buffer.from(part))))
    .digest('hex');
const node = (left, right) => sha([1], raw(left), raw(right));
const leaf = (receipt) => sha([0], canonicalize(receipt));
const digest = (artifact) => sha(canonicalize(artifact.body));
const words = (text) => text.split(' ').filter(Boolean);

function signs(key, message, signature) {
  const jwk = { kty: 'OKP', crv: 'Ed25519', x: raw(key).toString('base64url') };
  return verify(null, Buffer.from(message), createPublicKey({ format: 'jwk', key: jwk }), raw(signature));
}

const isSigned = (artifact) =>
  signs(artifact.body.signer, `forewrit/artifact/v1\n${digest(artifact)}`, artifact.signature);

function readTrust({ root, deployment, authorizations }) {
  const retired = new Map();
  authorizations.forEach((artifact, index) => {
    const { body } = artifact;
    const before = authorizations[index - 1];
    need(body.signer === (before?.body.payload.root ?? root) && isSigned(artifact));
    need(body.generation === index + 1 && body.prev === (before ? digest(before) : ZERO));
    need(body.deployment === deployment && body.kind === 'signer-authorization');
    for (const { key, heads } of body.payload.retired) retired.set(key, heads);
  });
  const lastSize = (key, store) =>
    retired.has(key) ? (retired.get(key).find((head) => head.store === store)?.size ?? 0) : Number.POSITIVE_INFINITY;
  return { deployment, authorizations, lastSize, retiredHeads: [...retired.values()].flat() };
}

const DECIDED = 'base case reason';
const LEASED = 'agent lease operation';
const CALLED = 'allow allowSeq operation request';
const EVENTS = {
  allow: [`${DECIDED} ${LEASED}`, 'approver code override request'],
  waiting: [`${DECIDED} ${LEASED}`, 'request'],
  deny: [DECIDED, `${LEASED} approver original override request`],
  quarantine: [DECIDED, LEASED],
  outcome: ['allow allowSeq outcome', ''],
  refused: ['count reason', ''],
  override: ['approver artifact request', ''],
  rejection: ['approver artifact request', ''],
  activate: ['detail', ''],
  revoke: ['detail', ''],
  expiry: ['detail', 'lease'],
  prune: ['detail', ''],
  'recovery-exit': ['artifact detail', ''],
  'dispatch-intent': ['detail', CALLED],
  'dispatch-result': ['detail outcome reason', CALLED],
  'dispatch-review': ['detail reason', ''],
};
const NEGATIVE = words('deny quarantine refused');

function fitsType(name, value) {
  if (words('allowSeq count epoch recovery seq time').includes(name)) return Number.isSafeInteger(value) && value >= 0;
  if (words('artifact detail').includes(name)) return value?.constructor === Object;
  const isDigest = words('allow authority case code original override prev').includes(name);
  return typeof value === 'string' && (isDigest ? /^[0-9a-f]{64}$/ : /^\w[\w./:@+-]{0,127}$/).test(value);
}

function checkFields(receipt) {
  const [own, optional] = EVENTS[receipt.event].map(words);
  const required = [...words('authority epoch event prev recovery seq store time'), ...own];
  need(required.every((name) => name in receipt));
  for (const [name, value] of Object.entries(receipt))
    need([...required, ...optional].includes(name) && fitsType(name, value));
  const isNegative = NEGATIVE.includes(receipt.event);
  need([undefined, 'allow', isNegative && receipt.event].includes(receipt.base));
  need([undefined, 'completed', 'failed', 'indeterminate', 'not-run'].includes(receipt.outcome));
  need(isNegative || receipt.store.endsWith('/primary'));
}

function checkSignedEvent(receipt, authorization, sealBefore) {
  const { body } = receipt.artifact;
  const { payload } = body;
  const grant = authorization.body.payload.grants.find(({ key }) => key === body.signer);
  const isExit = receipt.event === 'recovery-exit';
  need(body.kind === (isExit ? 'recovery' : 'override') && body.deployment === authorization.body.deployment);
  need(body.role === (isExit ? 'recovery-administrator' : 'override-authorizer') && grant.roles.includes(body.role));
  need(body.authorization === digest(authorization) && receipt.time < body.expires && isSigned(receipt.artifact));
  if (isExit) {
    need(grant.recovery === 'attended' || (['crash', 'outage'].includes(payload.cause) && !payload.lost));
    need(canonicalize(payload.primary) === canonicalize({ store: receipt.store, size: receipt.seq, seal: sealBefore }));
    need(payload.latch === receipt.recovery && payload.epoch === receipt.epoch);
  } else {
    need(grant.name === receipt.approver && payload.request === receipt.request);
    need(payload.decision === (receipt.event === 'override' ? 'approve' : 'reject'));
  }
}

function checkSeal(trust, { '@seal': signature, ...body }, receipts) {
  const authorization = trust.authorizations[body.authorization - 1];
  const { key, roles } = authorization.body.payload.grants.find(({ name }) => name === body.signer);
  need(roles.includes('receipt-signer') && body.size <= trust.lastSize(key, body.store));
  need(
    signs(key, `forewrit/seal/v1\nreceipt-signer\n${key}\n${digest(authorization)}\n${canonicalize(body)}`, signature),
  );
  for (const receipt of receipts) {
    need(receipt.time < authorization.body.expires);
    if (receipt.artifact) checkSignedEvent(receipt, authorization, body.prev);
  }
}

const rootOf = ({ frontier }) => frontier.reduceRight((right, left) => node(left, right));

function append(head, hash) {
  let top = hash;
  for (let size = head.size; size % 2 === 1; size = (size - 1) / 2) top = node(head.frontier.pop(), top);
  head.frontier.push(top);
  head.size++;
  head.last = hash;
}

function meetKnown(known, head, after) {
  for (const { store, size, seal, root } of known) {
    if (store !== head.store || size <= after || size > head.size) continue;
    need(size === head.size && (root ? root === rootOf(head) : seal === head.seal));
  }
}

function readSegment(trust, text, known) {
  need(text.endsWith('\n'));
  const [start, ...lines] = text
    .slice(0, -1)
    .split('\n')
    .map((line) => {
      need(canonicalize(JSON.parse(line)) === line && Buffer.byteLength(line) <= 256 * 1024);
      return JSON.parse(line);
    });
  need(start['@format'] === 'forewrit-log/1' && start.deployment === trust.deployment && lines.at(-1)['@seal']);
  const isEmpty = start.size === 0 && start.authorization === 0 && start.last === ZERO && start.seal === ZERO;
  need(isEmpty === (start.segment === 1));
  meetKnown(known, start, start.size - 1);
  const head = structuredClone(start);
  let commit = [];
  for (const line of lines) {
    if (line['@seal']) {
      need(commit.length > 0 && line.size === head.size && line.root === rootOf(head) && line.prev === head.seal);
      need(line.store === head.store && line.segment === head.segment && line.authorization >= head.authorization);
      checkSeal(trust, line, commit);
      Object.assign(head, { seal: sha(canonicalize(line)), authorization: line.authorization });
      meetKnown(known, head, head.size - commit.length);
      commit = [];
    } else {
      checkFields(line);
      need(line.store === head.store && line.seq === head.size && line.prev === head.last);
      append(head, leaf(line));
      commit.push(line);
    }
  }
  return { start, end: head, lines };
}

export function openCheckpoint(trustFile, note) {
  const trust = readTrust(trustFile);
  const [, text, origin, deployment, store, size, root, lines] = note.match(
    /^((forewrit\/(\w+)\/(\S+))\n(0|[1-9]\d*)\n([\w+/]{43}=)\n)\n((?:— [^\s+]+ [\w+/]{7,}={0,2}\n){1,100})$/,
  );
  const grants = trust.authorizations.flatMap(({ body }) => body.payload.grants);
  let good = 0;
  for (const [, name, encoded] of lines.split('\n').map(words)) {
    const bytes = Buffer.from(encoded ?? '', 'base64').toString('hex');
    for (const { key, roles } of name === origin ? grants : []) {
      if (!roles.includes('receipt-signer') || !bytes.startsWith(sha(`${name}\n\x01`, raw(key)).slice(0, 8))) continue;
      need(signs(key, text, bytes.slice(8)) && size <= trust.lastSize(key, store));
      good++;
    }
  }
  need(good > 0 && deployment === trust.deployment);
  return { store, size: Number(size), root: Buffer.from(root, 'base64').toString('hex') };
}

/** Whether it is complete. */
export function verifyLog({ trust: trustFile, files, known: given = [], checkpoints = [] }) {
  const trust = readTrust(trustFile);
  const known = [...given, ...checkpoints.map((note) => openCheckpoint(trustFile, note))];
  const texts = Object.values(files).flatMap((text) => text.split(/(?<=\n)(?=\{"@format")/));
  const segments = texts.filter(Boolean).map((text) => readSegment(trust, text, [...known, ...trust.retiredHeads]));
  need(segments.length > 0 || known.length > 0);
  const receipts = segments.flatMap(({ lines }) => lines);
  const lost = receipts
    .flatMap(({ artifact, detail }) => (artifact?.body.payload ?? detail)?.lost ?? [])
    .map(({ store }) => store);
  const givenUp = receipts.flatMap(({ artifact }) => artifact?.body.payload.lost ?? []).map(({ store }) => store);
  for (const { store, size } of known.filter((head) => head.size > 0 && !givenUp.includes(head.store)))
    need(segments.some(({ end }) => end.store === store && end.size >= size));
  const prunes = receipts.filter(({ event }) => event === 'prune').map(({ detail }) => detail);
  const stores = new Set([...segments.map(({ start }) => start.store), ...known.map(({ store }) => store)]);
  let complete = lost.length === 0 && segments.some(({ start }) => start.store.endsWith('/primary'));
  const fallbacks = receipts.flatMap(({ artifact }) => artifact?.body.payload.fallback ?? []);
  complete &&= fallbacks.every(({ store, size }) => size === 0 || segments.some(({ start }) => start.store === store));
  for (const store of [...stores].filter((name) => !lost.includes(name))) {
    const own = segments.filter(({ start }) => start.store === store).sort((a, b) => a.start.segment - b.start.segment);
    const sizesIn = (heads) => heads.filter((head) => head.store === store && head.size > 0).map(({ size }) => size);
    const reached = own.at(-1)?.end.size ?? 0;
    if (own.length === 0) continue;
    need(sizesIn(fallbacks).every((size) => size <= reached));
    own.slice(1).forEach(({ start }, index) => {
      const { end } = own[index];
      need(canonicalize(start) === canonicalize({ ...end, segment: end.segment + 1 }));
    });
    const { segment, seal, authorization, size: first } = own[0].start;
    const covers = ({ firstKept, ...prune }) =>
      prune.store === store &&
      (segment < firstKept || (segment === firstKept && seal === prune.seal && authorization === prune.authorization));
    need(segment === 1 || prunes.some(covers));
    complete &&= sizesIn(known).length > 0 || store.endsWith('/fallback');
    complete &&= sizesIn(known).every((size) => size >= first);
    complete &&= sizesIn(trust.retiredHeads).every((size) => size <= reached);
  }
  return complete;
}

export function verifyProof({ trust, proof, args }) {
  const { '@format': format, receipt, seal, path, case: disclosed, ...rest } = JSON.parse(proof.replace(/^\ufeff/, ''));
  need(format === 'forewrit-proof/1' && Object.keys(rest).length === 0);
  checkFields(receipt);
  checkSeal(readTrust(trust), seal, [receipt]);
  let hash = leaf(receipt);
  for (let at = receipt.seq, last = seal.size - 1; last > 0; at = Math.floor(at / 2), last = Math.floor(last / 2)) {
    if (at % 2 === 1) hash = node(path.shift(), hash);
    else if (at < last) hash = node(hash, path.shift());
  }
  need(receipt.store === seal.store && receipt.seq < seal.size && path.length === 0 && hash === seal.root);
  need(disclosed === undefined || sha(canonicalize(disclosed)) === receipt.case);
  need(args === undefined || sha(canonicalize(JSON.parse(args))) === disclosed.argsDigest);
}
