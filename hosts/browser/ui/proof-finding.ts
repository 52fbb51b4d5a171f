import { checkProof } from '../../portable/proof.js';
import type { Trust } from '../../portable/trust.js';
import { readWhole, type Source } from '../files/source.js';
import { facts, h, jsonBlock, mono, sentence } from './dom.js';
import { finding } from './finding.js';
import { receiptFacts } from './receipt-facts.js';
import { eventBadge } from './words.js';

export async function proofFinding(trust: Trust, source: Source): Promise<HTMLElement> {
  const verdict = await checkProof(trust, await readWhole(source));
  if (!verdict.valid) {
    return finding(
      { tone: 'bad', subject: 'Proof', headline: 'Faulty: this proves nothing' },
      h('p', {}, ...sentence(verdict.fault.message)),
      facts([
        ['File', mono(source.path)],
        ['Code', mono(verdict.fault.code)],
      ]),
    );
  }
  const { receipt, id, retired, case: disclosed } = verdict;
  return finding(
    { tone: 'good', subject: 'Proof', headline: `Receipt ${receipt.seq} is genuine` },
    h(
      'p',
      {},
      'An authorized key sealed the receipt in ',
      mono(source.path),
      retired ? ', before that key was retired.' : '.',
      ' A proof says nothing of the rest of the log.',
    ),
    h('div', {}, eventBadge(receipt.event)),
    receiptFacts(receipt, id),
    disclosed && h('h3', {}, 'The call that it discloses'),
    disclosed &&
      facts([
        ['Subject', disclosed.request.subject],
        ['Tenant', disclosed.request.tenant],
        ['Purpose', disclosed.request.purpose],
        ['Arguments', disclosed.args === undefined ? 'Only their digest is on record' : jsonBlock(disclosed.args)],
      ]),
    h('details', {}, h('summary', {}, 'All that is signed'), jsonBlock({ receipt, case: disclosed ?? undefined })),
  );
}
