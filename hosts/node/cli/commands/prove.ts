import { ForewritError } from '../../../portable/errors.js';
import { makeProof } from '../../../portable/proof.js';
import { findCase, findReceipt } from '../../verifying/find-receipt.js';
import { locate, withLog } from '../../verifying/locate.js';
import { chunksOf } from '../../verifying/segments.js';
import { defineCommand } from '../command.js';
import { writeNewFile } from '../new-file.js';
import { withDeployment } from '../with-deployment.js';

export const command = defineCommand({
  usage: ['RECEIPT [LOG...] [--disclose] [--out FILE]'],
  about:
    'Writes one signed receipt as a small file, which `forewrit verify` and the viewer check with trust.json alone.\nRECEIPT is its number in `forewrit log`, or its id.',
  options: {
    disclose: { about: "add the call's case: its subject, tenant, purpose and declared arguments" },
    out: { value: 'FILE', about: 'write it to this new file, not to standard output' },
    store: { value: 'STORE', about: 'which log a number refers to: a stream, a store, or fallback' },
    trust: { value: 'FILE', about: 'the trust.json to check against; by default, the one beside the log' },
  },
  maxPositionals: Number.POSITIVE_INFINITY,
  examples: ['forewrit prove 42 --out refund.proof.json', 'forewrit prove 42 --disclose --out refund.proof.json'],
  async run({ dir, positionals: [wanted, ...paths], options: { disclose = false, out, store, trust: trustPath } }) {
    if (wanted === undefined)
      throw new ForewritError('USAGE', 'name a receipt by its number or its id. `forewrit log` lists them');
    return withLog(await locate(paths, dir, trustPath, true), async (trust, { segments }) => {
      const found = await findReceipt(trust, segments, wanted, store);
      const { id, seq, event } = found.receipt;
      const caseLine = disclose
        ? await withDeployment(dir, ({ providers }) => findCase(providers.cases, found))
        : undefined;
      const proof = await makeProof(trust, chunksOf(found.segment), seq, caseLine);
      if (out === undefined) return { json: JSON.parse(proof), text: proof.trimEnd() };
      writeNewFile(out, proof, disclose ? 0o600 : 0o666);
      return {
        json: { file: out, id, store: found.receipt.store, seq, event, disclosed: disclose },
        text: `Wrote receipt ${seq} (${event})${disclose ? ' and its case' : ''} to ${out}. Give it with trust.json.`,
      };
    });
  },
});
