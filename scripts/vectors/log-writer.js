// Writes trust files, logs, proofs and checkpoints from docs/log-format.md alone, with fixed keys and times.
// Unlike a gate, it will sign anything.
import { createHash, createPrivateKey, createPublicKey, sign } from 'node:crypto';
import canonicalize from 'canonicalize';

export const ZERO = '0'.repeat(64);
export const DEPLOYMENT = 'd0'.repeat(16);
export const PRIMARY = '0001aaaaaaaaaaaa/primary';
export const START = Date.UTC(2030, 0);
export const EXPIRES = Date.UTC(2031, 0);

const PKCS8_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');
const bytes = (hex) => Buffer.from(hex, 'hex');

export const sha256 = (...parts) => parts.reduce((hash, part) => hash.update(part), createHash('sha256')).digest('hex');

/** Its seed is the SHA-256 of its label. */
export function keyOf(label) {
  const key = createPrivateKey({
    format: 'der',
    type: 'pkcs8',
    key: Buffer.concat([PKCS8_PREFIX, bytes(sha256(label))]),
  });
  return {
    publicKey: Buffer.from(createPublicKey(key).export({ format: 'jwk' }).x, 'base64url').toString('hex'),
    sign: (message) => sign(null, Buffer.from(message), key).toString('hex'),
  };
}

export const digestOf = (artifact) => sha256(canonicalize(artifact.body));

export function signArtifact(label, fields) {
  const key = keyOf(label);
  const body = {
    domain: 'forewrit/artifact/v1',
    deployment: DEPLOYMENT,
    signer: key.publicKey,
    authorization: ZERO,
    generation: 1,
    prev: ZERO,
    issued: START,
    expires: EXPIRES,
    salt: '5a'.repeat(16),
    ...fields,
  };
  return { body, signature: key.sign(`forewrit/artifact/v1\n${digestOf({ body })}`) };
}

const grant = (name, label, roles, more) => ({ name, key: keyOf(label).publicKey, roles, ...more });

/** One authorization for each entry, which may name another `receipt` key and retire the one before at `heads`. */
export function trustFile(generations = [{}], { root = 'root', deployment = DEPLOYMENT } = {}) {
  const authorizations = [];
  let before;
  for (const { receipt = before ?? 'receipt', heads } of generations) {
    const publisher = ['adapter-publisher', 'policy-administrator', 'recovery-administrator', 'rule-publisher'];
    const grants = [
      grant('receipt', receipt, ['receipt-signer']),
      grant('healer', 'healer', ['recovery-administrator'], { recovery: 'unattended' }),
      grant('admin', 'admin', publisher, { recovery: 'attended' }),
      grant('approver', 'approver', ['override-authorizer']),
    ];
    const retired = heads ? [{ key: keyOf(before).publicKey, heads }] : [];
    authorizations.push(
      signArtifact(root, {
        kind: 'signer-authorization',
        role: 'root',
        deployment,
        generation: authorizations.length + 1,
        prev: authorizations.length > 0 ? digestOf(authorizations.at(-1)) : ZERO,
        payload: { root: keyOf(root).publicKey, grants, retired },
      }),
    );
    before = receipt;
  }
  return { '@format': 'forewrit-trust/1', deployment, root: keyOf(root).publicKey, authorizations };
}

export const DENY = { event: 'deny', base: 'deny', reason: 'PDP-LEASE-MISSING', case: sha256('a case') };

export const ALLOW = {
  ...DENY,
  event: 'allow',
  base: 'allow',
  reason: 'PDP-ALLOWED',
  agent: 'bot',
  operation: 'pay',
  lease: 'support',
};

const largestPowerBelow = (count) => 2 ** Math.ceil(Math.log2(count) - 1);

function rootOf(leaves) {
  if (leaves.length === 1) return leaves[0];
  const split = largestPowerBelow(leaves.length);
  return sha256(bytes(`01${rootOf(leaves.slice(0, split))}${rootOf(leaves.slice(split))}`));
}

function pathOf(leaves, index) {
  if (leaves.length === 1) return [];
  const split = largestPowerBelow(leaves.length);
  const [left, right] = [leaves.slice(0, split), leaves.slice(split)];
  return index < split ? [...pathOf(left, index), rootOf(right)] : [...pathOf(right, index - split), rootOf(left)];
}

function peaksOf(leaves) {
  if (leaves.length === 0) return [];
  const count = 2 ** Math.floor(Math.log2(leaves.length));
  return [rootOf(leaves.slice(0, count)), ...peaksOf(leaves.slice(count))];
}

export class LogWriter {
  /** The lines of each segment. */
  segments = [];
  /** The head after each commit. */
  heads = [];
  #leaves = [];
  #sealed = [];
  #authorization = 0;

  constructor(trust, store = PRIMARY) {
    this.trust = trust;
    this.store = store;
    this.roll();
  }

  get head() {
    return this.heads.at(-1) ?? { store: this.store, size: 0, seal: ZERO };
  }

  get lines() {
    return this.segments.flat();
  }

  get files() {
    return Object.fromEntries(this.segments.map((lines, index) => [`${index + 1}.jsonl`, textOf(lines)]));
  }

  roll() {
    const header = {
      '@format': 'forewrit-log/1',
      authorization: this.#authorization,
      deployment: this.trust.deployment,
      frontier: peaksOf(this.#leaves),
      last: this.#leaves.at(-1) ?? ZERO,
      segment: this.segments.length + 1,
      ...this.head,
    };
    this.segments.push([canonicalize(header)]);
    return this;
  }

  /** `key` is the label of the key that signs. Any other option replaces a field of the seal. */
  commit(drafts, { key = 'receipt', ...changes } = {}) {
    const { store } = this;
    const receipts = drafts.map((draft) => {
      const seq = this.#leaves.length;
      const place = { store, seq, prev: this.#leaves.at(-1) ?? ZERO };
      const receipt = { ...place, authority: sha256('a release'), time: START + seq, epoch: 0, recovery: 0, ...draft };
      this.segments.at(-1).push(canonicalize(receipt));
      this.#leaves.push(sha256(bytes('00'), canonicalize(receipt)));
      return receipt;
    });
    const size = this.#leaves.length;
    const fields = { authorization: 1, signer: 'receipt', segment: this.segments.length, store, size };
    const body = { ...fields, prev: this.head.seal, root: rootOf(this.#leaves), ...changes };
    const authorization = digestOf(this.trust.authorizations[body.authorization - 1] ?? { body: {} });
    const signer = keyOf(key);
    const message = ['forewrit/seal/v1', 'receipt-signer', signer.publicKey, authorization, canonicalize(body)];
    const seal = { '@seal': signer.sign(message.join('\n')), ...body };
    this.segments.at(-1).push(canonicalize(seal));
    this.#sealed.push(...receipts.map((receipt) => ({ receipt, seal })));
    this.#authorization = body.authorization;
    this.heads.push({ store, size, seal: sha256(canonicalize(seal)) });
    return this;
  }

  /** The draft of a recovery exit at the present head. */
  exit(label, cause, more) {
    const fallback = { store: this.store.replace('primary', 'fallback'), size: 0, seal: ZERO };
    const payload = { cause, latch: 1, epoch: 0, primary: this.head, fallback, ...more };
    const artifact = this.#artifact(label, { kind: 'recovery', role: 'recovery-administrator', payload });
    return { event: 'recovery-exit', recovery: 1, detail: { salvaged: [] }, artifact };
  }

  /** The draft of an approval. */
  override(label) {
    const payload = { request: '1d'.repeat(16), binding: sha256('a request'), decision: 'approve', epoch: 0 };
    const artifact = this.#artifact(label, { kind: 'override', role: 'override-authorizer', payload });
    return { event: 'override', approver: label, request: payload.request, artifact };
  }

  proof(seq) {
    const { receipt, seal } = this.#sealed[seq];
    return { '@format': 'forewrit-proof/1', receipt, path: pathOf(this.#leaves.slice(0, seal.size), seq), seal };
  }

  root = (size = this.head.size) => rootOf(this.#leaves.slice(0, size));

  checkpoint({ size = this.head.size, key = 'receipt', edit = (text) => text } = {}) {
    const origin = `forewrit/${this.trust.deployment}/${this.store}`;
    const text = edit(`${origin}\n${size}\n${bytes(this.root(size)).toString('base64')}\n`);
    return `${text}\n${signatureLine(origin, key, text)}`;
  }

  #artifact(label, fields) {
    const authorization = digestOf(this.trust.authorizations[0]);
    return signArtifact(label, { authorization, expires: START + 3_600_000, ...fields });
  }
}

export function signatureLine(name, label, text) {
  const key = keyOf(label);
  const id = sha256(`${name}\n`, bytes(`01${key.publicKey}`)).slice(0, 8);
  return `— ${name} ${bytes(id + key.sign(text)).toString('base64')}\n`;
}

export const textOf = (lines) => lines.map((line) => `${line}\n`).join('');
