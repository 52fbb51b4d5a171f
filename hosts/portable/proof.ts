// Signed receipts: one receipt, its audit path and its seal, in a small file that verifies alone.
import { Fault } from '../../core/codes.js';
import { fromHex, fromUtf8, parseUtf8, toHex } from './bytes.js';
import { ForewritError } from './errors.js';
import { describeFault, type LogFault } from './faults.js';
import type { Case, Head, Receipt } from './formats.js';
import { type Chunks, scanFile } from './scan.js';
import { firstForged, readClaims } from './signatures.js';
import type { Platform, Trust } from './trust.js';
import { openTrust, type TrustOptions } from './verify-log.js';

export const PROOF_FORMAT = 'forewrit-proof/1';

export interface VerifyReceiptOptions extends TrustOptions {
  /** The contents of a proof file. */
  proof: string | Uint8Array;
  /** A JSON text. The proof must then disclose a case that has exactly these arguments, opaque ones included. */
  args?: string | Uint8Array | undefined;
}

/** Only a valid proof gives up its contents. It says nothing of the rest of the log. */
export type ReceiptVerdict = { fingerprint: string } & (
  | {
      valid: true;
      fault: null;
      /** The receipt's digest. */
      id: string;
      receipt: Receipt;
      case: Case | null;
      /** Whether the key that sealed it has since been retired. */
      retired: boolean;
    }
  | { valid: false; fault: LogFault }
);

export async function verifyReceiptOn(platform: Platform, options: VerifyReceiptOptions): Promise<ReceiptVerdict> {
  return checkProof(await openTrust(platform, options), options.proof, options.args);
}

export async function checkProof(
  { core, platform, summary }: Trust,
  proof: string | Uint8Array,
  args?: string | Uint8Array,
): Promise<ReceiptVerdict> {
  // Signatures cover the canonical form, so white space, line ends and a byte-order mark change nothing.
  const text = asText(proof);
  const canonicalArgs = args === undefined ? '' : core.run('canonicalize', asText(args))[0].slice();
  const [report, claims] = core.run('verify_proof', canonicalArgs, '\n', text);
  const { fault, id, retired } = parseUtf8<{ fault?: string; id: string; retired: boolean }>(report);
  const code = (await firstForged(readClaims(claims), platform.check)) ? Fault.SIGNATURE : fault;
  const fingerprint = summary.fingerprints.at(-1) as string;
  if (code) return { valid: false, fault: describeFault(code, null, null), fingerprint };
  const { receipt, case: disclosed = null } = JSON.parse(text);
  return { valid: true, fault: null, id, receipt, case: disclosed, retired, fingerprint };
}

const asText = (content: string | Uint8Array): string =>
  typeof content === 'string' ? content.replace(/^\ufeff/, '') : fromUtf8(content);

/** The text of a proof for receipt number `seq`, from the segment that holds it. It has been verified. */
export async function makeProof(
  trust: Trust,
  segment: Chunks,
  seq: number,
  caseLine?: string | Uint8Array,
): Promise<string> {
  const excerpt = new Excerpt(seq);
  const { fault } = await scanFile(trust, 'the segment', segment, { quick: true, onVerified: excerpt.add });
  const { start, leaves, receipt, seal } = excerpt;
  if (!start || !receipt || !seal) {
    if (fault) throw new ForewritError(fault.code, `line ${fault.line} of the segment is faulty: ${fault.message}`);
    throw new ForewritError('RECEIPT-MISSING', `the segment does not hold receipt ${seq}`);
  }
  const numbers = new Uint8Array(BigUint64Array.of(BigInt(seq), BigInt(start.size)).buffer);
  const [path] = trust.core.run('prove_inclusion', numbers, fromHex(start.frontier.join('')), ...leaves);
  const members = [
    `"@format": "${PROOF_FORMAT}"`,
    `"receipt": ${receipt}`,
    ...(caseLine === undefined ? [] : [`"case": ${asText(caseLine).trim()}`]),
    `"path": ${JSON.stringify(toHex(path).match(/.{64}/g) ?? [])}`,
    `"seal": ${seal}`,
  ];
  const proof = `{\n  ${members.join(',\n  ')}\n}\n`;
  const verdict = await checkProof(trust, proof);
  if (!verdict.valid) throw new ForewritError(verdict.fault.code, verdict.fault.message);
  return proof;
}

/** Picks from verified commits a receipt, its seal, and the leaves from its segment's start up to that seal. */
class Excerpt {
  start: Head | undefined;
  leaves: Uint8Array[] = [];
  receipt: string | undefined;
  seal: string | undefined;
  #size = 0;

  constructor(private readonly seq: number) {}

  readonly add = (lines: Uint8Array, digests: Uint8Array): void => {
    if (this.seal) return;
    let from = 0;
    let to = 0;
    for (const line of fromUtf8(lines).split('\n').slice(0, -1)) {
      if (line.startsWith('{"@format"')) {
        this.start = JSON.parse(line) as Head;
        this.#size = this.start.size;
        this.leaves = [];
        from = to;
      } else if (!line.startsWith('{"@seal"')) {
        if (this.#size++ === this.seq) this.receipt = line;
        to += 32;
      } else if (this.receipt) {
        this.seal = line;
        break;
      }
    }
    this.leaves.push(digests.subarray(from, to));
  };
}
