import { fromUtf8 } from '../../../portable/bytes.js';
import { ForewritError } from '../../../portable/errors.js';
import type { LogFault } from '../../../portable/faults.js';
import { ROOT_MISMATCH } from '../../../portable/verify-log.js';
import { readSmallFile } from '../../verifying/locate.js';
import { type BundleOptions, isBundle, verifyBundle } from '../../verifying/verify-bundle.js';
import { type VerifyRequest, verifyFiles } from '../../verifying/verify-files.js';
import { formatOf, verifyProofFile } from '../../verifying/verify-proof.js';
import { bundleWords, faultWords, proofWords, verdictWords } from '../../verifying/words.js';
import { defineCommand, type Report } from '../command.js';

const FAULTY = 1;
const UNPROVEN = 3;

export const command = defineCommand({
  usage: [
    '[LOG...] [--trust FILE] [--root FINGERPRINT] [--checkpoint FILE] [--quick]',
    'PROOF [--trust FILE] [--root FINGERPRINT] [--args FILE]',
    'INBOX/REQUEST_ID [--trust CONTROL] [--root FINGERPRINT] [--at TIME]',
  ],
  about: [
    'Checks a log, a proof or an approval bundle offline, with no keys, and writes nothing.',
    "LOG is a segment, a folder of them, an export or a project; by default, this project's log.",
    'Exit 0: intact and complete, or a valid proof or bundle. 1: faulty. 2: could not run. 3: intact, but not proven complete.',
  ].join('\n'),
  options: {
    trust: { value: 'FILE', about: 'the trust.json to check against; by default, the one beside the log' },
    root: { value: 'FINGERPRINT', about: 'refuse a trust file that does not have this root' },
    checkpoint: { value: 'FILE', multiple: true, about: 'a checkpoint that the log must reach or extend' },
    quick: { about: "check every hash, but only the last signature of each signer's run" },
    args: { value: 'FILE', about: 'JSON arguments that the call in a disclosed proof must have had' },
    at: { value: 'TIME', about: 'when an approval bundle must hold; by default, now' },
  },
  maxPositionals: Number.POSITIVE_INFINITY,
  examples: [
    'forewrit verify',
    'forewrit verify audit-2027 --root "$ROOT" --checkpoint january.checkpoint',
    'forewrit verify refund.proof.json --trust trust.json',
  ],
  async run({ dir, positionals: paths, options: { trust, root, checkpoint: checkpoints, quick, args, at } }) {
    // An unset variable or a fingerprint cut short says nothing about the log, so it must not get a verdict.
    if (root !== undefined && !/[0-9a-f]{64}/i.test(root.replace(/[\s:]/g, '')))
      throw new ForewritError(
        'USAGE',
        `--root takes a fingerprint of 64 hexadecimal digits, not ${JSON.stringify(root)}`,
      );
    const request = { paths, dir, trust, root, checkpoints, quick };
    const proof = paths.find((path) => formatOf(path) === 'proof');
    if (proof === undefined && args !== undefined) throw new ForewritError('USAGE', '--args goes with a proof');
    const bundle = paths.find(isBundle);
    if (bundle === undefined && at !== undefined) throw new ForewritError('USAGE', '--at goes with an approval bundle');
    if ((proof ?? bundle) !== undefined && (paths.length > 1 || checkpoints))
      throw new ForewritError('USAGE', `${proof ?? bundle} is checked alone: with no log and no checkpoint`);
    try {
      if (bundle !== undefined) return await reportOnBundle(bundle, { trust, root, at });
      return await (proof === undefined ? reportOnLog(request) : reportOnProof(proof, request, args));
    } catch (error) {
      if ((error as ForewritError).code !== ROOT_MISMATCH) throw error;
      return underAnotherRoot(error as ForewritError);
    }
  },
});

async function reportOnLog(request: VerifyRequest): Promise<Report> {
  const verdict = await verifyFiles(request);
  return {
    json: verdict,
    text: verdictWords(verdict),
    exitCode: verdict.complete ? 0 : verdict.intact ? UNPROVEN : FAULTY,
  };
}

async function reportOnProof(path: string, request: VerifyRequest, argsPath?: string): Promise<Report> {
  const args = argsPath === undefined ? undefined : fromUtf8(readSmallFile(argsPath, 'file of arguments'));
  const verdict = await verifyProofFile(path, request, args);
  return {
    // A proof says nothing of the rest of its log.
    json: { intact: verdict.valid, complete: false, receipts: verdict.valid ? 1 : 0, ...verdict },
    text: proofWords(verdict, request.root !== undefined, args !== undefined),
    exitCode: verdict.valid ? 0 : FAULTY,
  };
}

async function reportOnBundle(path: string, options: BundleOptions): Promise<Report> {
  const verdict = await verifyBundle(path, options);
  const exitCode = { PASS: 0, FAIL: FAULTY, INSUFFICIENT_DATA: FAULTY, ERROR: FAULTY, NOT_APPLICABLE: UNPROVEN };
  return { json: verdict, text: bundleWords(verdict, options.root !== undefined), exitCode: exitCode[verdict.outcome] };
}

/** The check ran and the answer is no: this is what a log that was replaced together with its trust file looks like. */
function underAnotherRoot({ code, message }: ForewritError): Report {
  const fault: LogFault = { code, kind: 'trust', file: null, line: null, message };
  const json = { intact: false, complete: false, receipts: 0, fault };
  return { json, text: `FAULTY. ${faultWords(fault)}`, exitCode: FAULTY };
}
