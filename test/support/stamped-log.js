// Long logs, stamped and sealed by the real core and keys but with no gate, flush or case in the way.
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { throwawayAuthority } from '../../dist/hosts/node/admin/throwaway.js';
import { compilePolicy } from '../../dist/hosts/node/policy/compile.js';
import { segmentName } from '../../dist/hosts/node/providers/file-log.js';
import { outcomeLine } from '../../dist/hosts/portable/authority.js';
import { emptyHead } from '../../dist/hosts/portable/formats.js';
import { POLICY } from './project.js';

const STREAM = '00000000000000aa';
const SEGMENT_BYTES = 16 << 20;

/** Writes trust.json and log/ into a folder. `add` makes one commit of notes and then calls. */
export async function stampedLog(folder) {
  const now = Date.now();
  const draft = compilePolicy(POLICY, { file: 'policy', now });
  const { authority, signers } = await throwawayAuthority(draft, now);
  const signer = signers.receipt.publicKey;
  mkdirSync(join(folder, 'log'), { recursive: true });
  writeFileSync(join(folder, 'trust.json'), JSON.stringify(authority.trustFile));
  const tails = new Map();
  let receipts = 0;
  return {
    authority,
    /** Gives the digest and number of each allow. */
    async add(notes, calls = [], stream = STREAM) {
      const empty = { head: emptyHead(authority.summary.deployment, `${stream}/primary`), bytes: SEGMENT_BYTES };
      const { head, bytes } = tails.get(stream) ?? empty;
      const roll = bytes >= SEGMENT_BYTES;
      const moment = { clock: now + receipts * 100, epoch: 1, highest: now, mode: 'normal', recovery: 0 };
      const stamped = authority.stamp({ head, moment, roll, signer }, notes, calls);
      const sealed = authority.seal(stamped.head, signer, await signers.receipt.sign(Buffer.from(stamped.message)));
      const commit = Buffer.concat([stamped.lines, sealed.line]);
      const first = head.size + notes.length;
      appendFileSync(join(folder, 'log', segmentName(stream, 'primary', sealed.head.segment)), commit);
      tails.set(stream, { head: sealed.head, bytes: (roll ? 0 : bytes) + commit.length });
      receipts += notes.length + calls.length;
      return stamped.decisions.flatMap(([id, verdict], at) => (verdict === 'allow' ? [[id, first + at]] : []));
    },
  };
}

export const payment = (amount) => ({
  request: { operation: 'pay', agent: 'bot' },
  argsText: `{"amount":${amount},"to":"acct-7"}`,
});

/** Calls, about one in twenty of them denied, and the outcomes of those that were allowed. */
export async function writeLongLog(folder, receipts, receiptsToASeal) {
  const log = await stampedLog(folder);
  const owed = [];
  for (let size = 0; size < receipts; size += receiptsToASeal) {
    const notes = owed.splice(0, Math.ceil(receiptsToASeal / 2)).map(([id, seq]) => outcomeLine(id, seq, 'completed'));
    const calls = Array.from({ length: receiptsToASeal - notes.length }, (_, at) =>
      payment((size + at) % 19 === 0 ? 9000 : 10),
    );
    owed.push(...(await log.add(notes, calls)));
  }
}
