// `forewrit verify` on a proof file.
import { statSync } from 'node:fs';
import { fromUtf8 } from '../../portable/bytes.js';
import { checkProof, type ReceiptVerdict } from '../../portable/proof.js';
import { openTrust } from '../../portable/verify-log.js';
import { nodePlatform } from '../platform.js';
import { readSmallFile, trustNear } from './locate.js';
import { readRange } from './segments.js';
import type { VerifyRequest } from './verify-files.js';

const SNIFFED_BYTES = 256;

/** The format that a JSON file names in its first member, without its version. */
export function formatOf(path: string): string | undefined {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
  return /^\s*\{\s*"@format"\s*:\s*"forewrit-([a-z-]+)\//.exec(fromUtf8(readRange(path, 0, SNIFFED_BYTES)))?.[1];
}

export async function verifyProofFile(
  path: string,
  { dir, trust: trustPath, root }: VerifyRequest,
  args?: string,
): Promise<ReceiptVerdict> {
  const file = readSmallFile(trustPath ?? trustNear(path, dir), 'trust file');
  const trust = await openTrust(nodePlatform(), { trust: file, root });
  const verdict = await checkProof(trust, readSmallFile(path, 'proof'), args);
  return verdict.valid ? verdict : { ...verdict, fault: { ...verdict.fault, file: path } };
}
