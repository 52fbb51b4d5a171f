import { ForewritError } from '../../../portable/errors.js';
import { checkpointOf, committedHeads, receiptSigner } from '../../verifying/checkpoints.js';
import { chooseLog, locate, withLog } from '../../verifying/locate.js';
import { verifySegments } from '../../verifying/verify-files.js';
import { refusedOver } from '../../verifying/words.js';
import { defineCommand } from '../command.js';
import { writeNewFile } from '../new-file.js';

export const command = defineCommand({
  usage: ['[--out FILE] [--store STORE]'],
  about:
    'Prints a C2SP signed checkpoint of the committed head, after checking the log. Keep it where the operator cannot reach:\n`forewrit verify --checkpoint` then proves that a later log extends it.',
  options: {
    out: { value: 'FILE', about: 'write it to this new file, not to standard output' },
    store: { value: 'STORE', about: 'which log: a stream, a store, or fallback; by default the primary one' },
  },
  maxPositionals: 0,
  examples: ['forewrit checkpoint --out january.checkpoint', 'forewrit checkpoint --json | jq -r .verifierKey'],
  run: async ({ dir, options: { out, store } }) =>
    withLog(await locate([], dir, undefined, true), async (trust, { segments, known, protectedRoot }) => {
      if (protectedRoot === undefined)
        throw new ForewritError(
          'STATE-MISSING',
          'only protected state knows the committed head. Run this where the gate runs',
        );
      const signer = await receiptSigner(trust, dir);
      if (!signer)
        throw new ForewritError(
          'KEY-MISSING',
          'a checkpoint needs the receipt key, in its file or the SSH agent. Run this where the gate runs',
        );
      const verdict = await verifySegments(trust, segments, known, true);
      if (verdict.fault) return refusedOver(verdict.fault, 'No checkpoint was signed');

      const checkpoint = await checkpointOf(trust, signer, chooseLog(committedHeads(verdict, known), store));
      if (out === undefined) return { json: checkpoint, text: checkpoint.text.trimEnd() };
      writeNewFile(out, checkpoint.text);
      return {
        json: checkpoint,
        text: `Wrote a checkpoint of ${checkpoint.store} at size ${checkpoint.size} to ${out}.`,
      };
    }),
});
