// A signed receipt: one receipt, its audit path, and the seal that ends its commit. It may disclose the receipt's case.
import { Trust } from '../authority/trust';
import { DIGEST_BYTES, fromHex, isHex, Span, Writer } from '../bytes';
import { Fault } from '../codes';
import { Claims } from '../ed25519';
import { closed, objectOf, parseObject, textOf, textsOf } from '../fields';
import { Json } from '../json/value';
import { canonical } from '../json/write';
import { takeProblem } from '../problem';
import { digestHex } from '../sha256';
import { leafHash } from '../tree';
import { checkInclusion } from '../tree-proofs';
import { isNote, isReadableNote } from './note';
import { eventOf, Field, RECEIPT } from './receipt';
import { Record } from './record';
import { claimSeal, maySeal, readSeal, SEAL, SealField } from './seal';
import { checkSignedEvent } from './signed-events';

const FORMAT = 'forewrit-proof/1';

namespace ProofFault {
  export const MALFORMED = 'PROOF-MALFORMED';
  export const NOT_INCLUDED = 'PROOF-NOT-INCLUDED';
  export const CASE = 'PROOF-CASE-MISMATCH';
  export const NO_CASE = 'PROOF-CASE-MISSING';
  export const ARGUMENTS = 'PROOF-ARGUMENTS-DIFFER';
}

@final
export class Proof {
  readonly claims: Claims = new Claims();
  /** The receipt's digest. */
  readonly id: Span = Span.allocate(DIGEST_BYTES);
  /** Whether the seal's key has since been retired. */
  retired: bool = false;
  private readonly receipt: Record = new Record(RECEIPT);
  private readonly seal: Record = new Record(SEAL);

  constructor(private readonly trust: Trust) {}

  /** The first fault, if there is one. `args` is the canonical JSON that the case must be about, or is empty. */
  check(file: Span, args: Span): string | null {
    const proof = parseObject(file);
    const receiptLine = canonical(objectOf(proof, 'receipt'));
    const sealLine = canonical(objectOf(proof, 'seal'));
    const path = readPath(proof);
    closed(proof, '@format case path receipt seal');
    const disclosed = proof.get('case');
    const isProof = textOf(proof, '@format').is(FORMAT);
    const event = this.receipt.read(receiptLine) ? eventOf(this.receipt) : null;
    if (takeProblem() !== null || !isProof || path === null || event === null || !readSeal(this.seal, sealLine))
      return ProofFault.MALFORMED;
    if (isNote(event.name) && !isReadableNote(receiptLine)) return ProofFault.MALFORMED;
    if (!event.negative && !isPrimary(this.seal.text(SealField.STORE))) return Fault.EVENT;
    leafHash(receiptLine, this.id.start);
    const fault = this.checkSeal(sealLine, path);
    return fault !== null ? fault : this.checkCase(disclosed, args);
  }

  private checkSeal(line: Span, path: Span): string | null {
    const receipt = this.receipt;
    const seal = this.seal;
    const store = seal.text(SealField.STORE);
    const size = seal.count(SealField.SIZE);
    const authorization = this.trust.generation(seal.count(SealField.AUTHORIZATION));
    if (authorization === null) return Fault.AUTHORIZATION_UNKNOWN;
    const signer = authorization.named(seal.text(SealField.SIGNER));
    if (signer === null || !maySeal(this.trust, authorization, signer, store, size, receipt.count(Field.TIME)))
      return Fault.SIGNER;
    this.retired = this.trust.retirementOf(signer.key) !== null;
    if (!claimSeal(this.claims, 0, line, authorization, signer)) return Fault.SIGNATURE;
    const root = fromHex(seal.text(SealField.ROOT));
    if (!receipt.holds(Field.STORE, store) || !checkInclusion(this.id, receipt.count(Field.SEQ), size, path, root))
      return ProofFault.NOT_INCLUDED;
    if (receipt.has(Field.ARTIFACT))
      checkSignedEvent(receipt, authorization, seal.text(SealField.PREV)).claim(this.claims);
    return takeProblem() === null ? null : Fault.SIGNER;
  }

  private checkCase(disclosed: Json | null, args: Span): string | null {
    if (disclosed === null) return args.length === 0 ? null : ProofFault.NO_CASE;
    if (!this.receipt.has(Field.CASE) || !this.receipt.holds(Field.CASE, digestHex(canonical(disclosed))))
      return ProofFault.CASE;
    if (args.length === 0) return null;
    return textOf(disclosed, 'argsDigest').equals(digestHex(args)) ? null : ProofFault.ARGUMENTS;
  }
}

function isPrimary(store: Span): bool {
  return store.slice(max(store.length - 8, 0), store.length).is('/primary');
}

function readPath(proof: Json): Span | null {
  const hashes = textsOf(proof, 'path', 64);
  const path = new Writer();
  for (let i = 0; i < hashes.length; i++) {
    if (!isHex(hashes[i], DIGEST_BYTES)) return null;
    path.bytes(fromHex(hashes[i]));
  }
  return path.span();
}
