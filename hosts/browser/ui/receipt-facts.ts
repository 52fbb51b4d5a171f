import type { Receipt } from '../../portable/formats.js';
import { isoTime } from '../rows/time.js';
import { facts, h, mono } from './dom.js';
import { outcomeMeaning, reasonWords } from './words.js';

/** Only for a receipt that has verified. */
export function receiptFacts(receipt: Receipt, digest: string): HTMLElement {
  const { reason, outcome } = receipt;
  const words = reason && reasonWords(reason);
  return facts([
    ['Time', isoTime(receipt.time).replace('T', ' ').replace('Z', ' UTC')],
    ['Operation', receipt.operation],
    ['Agent', receipt.agent],
    ['Lease', receipt.lease],
    ['Reason', reason && h('span', {}, words !== reason && `${words} `, mono(reason))],
    ['Approver', receipt.approver],
    ['Outcome', outcome && outcomeMeaning(outcome)],
    ['Calls', receipt.count?.toLocaleString('en')],
    ['Request', mono(receipt.request)],
    ['Attempt', typeof receipt.detail?.attempt === 'string' && mono(receipt.detail.attempt)],
    ['Store', mono(receipt.store)],
    ['Digest', mono(digest)],
  ]);
}
