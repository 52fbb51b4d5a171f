// The cases of vectors/proof.json and vectors/checkpoint.json. Each verdict is stated here.
import canonicalize from 'canonicalize';
import { NEXT, smallLog, trusts } from './log.js';
import { ALLOW, DENY, LogWriter, PRIMARY, sha256, signatureLine, ZERO } from './log-writer.js';

const file = (description, cases) => ({ '@format': 'forewrit-vectors/1', description, trusts, cases });

export function proofVectors() {
  const args = { amount: 120, note: 'opaque', to: 'acct-7' };
  const disclosed = {
    '@format': 'forewrit-case/1',
    args: { amount: 120, to: 'acct-7' },
    argsDigest: sha256(canonicalize(args)),
    salt: '5a'.repeat(16),
  };
  const log = smallLog().commit([DENY, { ...ALLOW, case: sha256(canonicalize(disclosed)) }, DENY, DENY]);
  log.commit([log.override('approver'), log.override('admin')]);
  const proof = log.proof(4);
  const open = { ...proof, case: disclosed };
  const rotated = smallLog(trusts.rotated).commit([DENY]).commit([DENY], NEXT);
  const fallback = new LogWriter(trusts.plain, PRIMARY.replace('primary', 'fallback')).commit([DENY, ALLOW]);
  const vector = (name, content, fault, more) => {
    const text = typeof content === 'string' ? content : JSON.stringify(content);
    return { name, trust: 'plain', proof: text, ...more, expect: { valid: fault === null, fault } };
  };
  return file('Proofs, each with its verdict. `args` is a JSON text that the disclosed case must be about.', [
    vector('the only receipt of a tree', log.proof(0), null),
    vector('a receipt among others', proof, null),
    vector('reformatted', `\ufeff${JSON.stringify(open, null, 1).replaceAll('\n', '\r\n')}`, null),
    vector('with its case', open, null),
    vector('with its arguments', open, null, { args: JSON.stringify(args, null, 1) }),
    vector('with other arguments', open, 'PROOF-ARGUMENTS-DIFFER', { args: JSON.stringify(disclosed.args) }),
    vector('with arguments and no case', proof, 'PROOF-CASE-MISSING', { args: JSON.stringify(args) }),
    vector('with a changed case', { ...proof, case: { ...disclosed, args: {} } }, 'PROOF-CASE-MISMATCH'),
    vector("with another receipt's case", { ...log.proof(3), case: disclosed }, 'PROOF-CASE-MISMATCH'),
    vector('a changed receipt', { ...proof, receipt: { ...proof.receipt, agent: 'eve' } }, 'PROOF-NOT-INCLUDED'),
    vector('a changed path', { ...proof, path: proof.path.with(0, ZERO) }, 'PROOF-NOT-INCLUDED'),
    vector('a short path', { ...proof, path: proof.path.slice(1) }, 'PROOF-NOT-INCLUDED'),
    vector('a long path', { ...proof, path: [...proof.path, ZERO] }, 'PROOF-NOT-INCLUDED'),
    vector('a changed seal', { ...proof, seal: { ...proof.seal, prev: ZERO } }, 'LOG-SIGNATURE'),
    vector('under another trust file', proof, 'LOG-SIGNATURE', { trust: 'another deployment' }),
    vector('an approval', log.proof(7), null),
    vector('an approval by a key without that role', log.proof(8), 'LOG-SIGNER-UNAUTHORIZED'),
    vector('a denial in a fallback log', fallback.proof(0), null),
    vector('an allow in a fallback log', fallback.proof(1), 'LOG-EVENT-NOT-ALLOWED'),
    vector('a retired key, up to its head', rotated.proof(2), null, { trust: 'rotated' }),
    vector('a retired key, past its head', rotated.proof(3), 'LOG-SIGNER-UNAUTHORIZED', { trust: 'rotated' }),
    vector('the key after it', rotated.proof(4), null, { trust: 'rotated' }),
    vector('a rotation that the trust file lacks', rotated.proof(4), 'LOG-AUTHORIZATION-UNKNOWN'),
    vector('an unknown member', { ...proof, note: 'approved' }, 'PROOF-MALFORMED'),
    vector('a later version', { ...proof, '@format': 'forewrit-proof/2' }, 'PROOF-MALFORMED'),
    vector('not JSON', 'proof', 'PROOF-MALFORMED'),
  ]);
}

export function checkpointVectors() {
  const log = smallLog(trusts.rotated).commit([DENY], NEXT);
  const note = log.checkpoint({ key: 'next' });
  const [text, signature] = note.split(/(?<=\n)\n/);
  const witnesses = (count) => signatureLine('witness.example', 'witness', text).repeat(count);
  const signed = (edit) => log.checkpoint({ key: 'next', edit });
  const vector = (name, checkpoint, size) => {
    const expect = size === undefined ? null : { store: PRIMARY, size, root: log.root(size) };
    return { name, trust: 'rotated', checkpoint, expect };
  };
  return file('Checkpoints, each with the head that it stands for, or null if it must be refused.', [
    vector('by the present key', note, 4),
    vector('by a retired key, at its head', log.checkpoint({ size: 3 }), 3),
    vector('by a retired key, past its head', log.checkpoint({ size: 4 })),
    vector("by a person's key", log.checkpoint({ key: 'admin' })),
    vector('with a witness first', `${text}\n${witnesses(1)}${signature}`, 4),
    vector('with 100 signatures', note + witnesses(99), 4),
    vector('with 101 signatures', note + witnesses(100)),
    vector('with a witness only', `${text}\n${witnesses(1)}`),
    vector('with a second, wrong signature by its key', note + signed((own) => `${own}x\n`).split('\n\n')[1]),
    vector('with a malformed line from a witness', `${note}— witness.example !\n`),
    vector('a changed size', note.replace('\n4\n', '\n3\n')),
    vector(
      'a size with a leading zero',
      signed((own) => own.replace('\n4\n', '\n04\n')),
    ),
    vector(
      'a root with no padding',
      signed((own) => own.replace('=\n', '\n')),
    ),
    vector(
      'an extension line',
      signed((own) => `${own}extension\n`),
    ),
    vector('of another deployment', smallLog(trusts['another deployment']).checkpoint()),
    vector('saved with CRLF', note.replaceAll('\n', '\r\n')),
    vector('saved with a byte-order mark', `\ufeff${note}`),
    vector('no last line feed', note.slice(0, -1)),
    vector('no signature', `${text}\n`),
    vector('empty', ''),
  ]);
}
