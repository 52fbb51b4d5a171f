import type { ForewritError } from '../../../portable/errors.js';
import type { LogFault } from '../../../portable/faults.js';
import { ROOT_MISMATCH } from '../../../portable/verify-log.js';
import { verifyFiles } from '../../verifying/verify-files.js';
import { faultWords, verdictWords } from '../../verifying/words.js';
import { defineCommand, type Report } from '../command.js';

const FAULTY = 1;
const UNPROVEN = 3;

export const command = defineCommand({
  usage: ['[LOG...] [--trust FILE] [--root FINGERPRINT] [--checkpoint FILE] [--quick]'],
  about:
    "Checks a log offline, with no keys, and writes nothing. LOG is a segment, a folder of them, an export, a project or a proof; by default, this project's log. It exits with 0 if the log is intact and complete, 1 if it is faulty, 2 if the check could not run, and 3 if it is intact but not proven complete.",
  options: {
    trust: { value: 'FILE', about: 'the trust.json to check against; by default, the one beside the log' },
    root: { value: 'FINGERPRINT', about: 'refuse a trust file that does not have this root' },
    checkpoint: { value: 'FILE', multiple: true, about: 'a checkpoint that the log must reach or extend' },
    quick: { about: "check every hash, but only the last signature of each signer's run" },
  },
  maxPositionals: Number.POSITIVE_INFINITY,
  examples: ['forewrit verify', 'forewrit verify audit/ --root 3f9c… --checkpoint january.checkpoint'],
  async run({ dir, positionals: paths, options: { trust, root, checkpoint: checkpoints, quick } }) {
    try {
      const verdict = await verifyFiles({ paths, dir, trust, root, checkpoints, quick });
      const exitCode = verdict.complete ? 0 : verdict.intact ? UNPROVEN : FAULTY;
      return { json: verdict, text: verdictWords(verdict), exitCode };
    } catch (error) {
      if ((error as ForewritError).code !== ROOT_MISMATCH) throw error;
      return underAnotherRoot(error as ForewritError);
    }
  },
});

/** The check ran and the answer is no: this is what a log that was replaced together with its trust file looks like. */
function underAnotherRoot({ code, message }: ForewritError): Report {
  const fault: LogFault = { code, kind: 'trust', file: null, line: null, message };
  const json = { intact: false, complete: false, receipts: 0, fault };
  return { json, text: `FAULTY. ${faultWords(fault)}`, exitCode: FAULTY };
}
