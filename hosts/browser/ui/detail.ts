// One receipt in full, with the others that are about the same call.
import { toSeconds } from '../rows/time.js';
import { exportProof } from '../verify/export-proof.js';
import { readReceipt } from '../verify/read-receipt.js';
import { type Child, download, fill, h, icon, jsonBlock, sentence } from './dom.js';
import { receiptFacts } from './receipt-facts.js';
import type { View } from './view.js';
import { eventBadge, outcomeLabel, outcomeMeaning, reasonWords } from './words.js';

const MAX_STEPS = 12;

export interface DetailActions {
  open(row: number): void;
  close(): void;
}

const problem = (error: unknown): HTMLElement =>
  h('p', { class: 'notice bad', role: 'alert' }, ...sentence((error as Error).message));

export async function detailOf(view: View, row: number, actions: DetailActions): Promise<Child[]> {
  const { trust, ledger, milestones } = view;
  const { store, seq, digest } = ledger.place(row);
  const milestone = milestones.get(row);
  const header = h(
    'header',
    {},
    h('h2', {}, `Receipt ${seq}`),
    eventBadge(ledger.name('event', row), milestone),
    h('button', { class: 'plain', 'aria-label': 'Close the receipt', onclick: actions.close }, icon('close')),
  );
  const trouble = h('div');
  const saveProof = (): Promise<void> =>
    exportProof(trust, ledger, row).then(
      (proof) => download(`receipt-${store}-${seq}.proof.json`, new Blob([proof])),
      (error) => fill(trouble, problem(error)),
    );
  try {
    const receipt = await readReceipt(trust, ledger, row);
    return [
      header,
      milestone && h('p', {}, `${milestone.text}.`),
      story(view, row, actions),
      receiptFacts(receipt, digest),
      h('details', {}, h('summary', {}, 'The signed receipt'), jsonBlock(receipt)),
      trouble,
      h('button', { onclick: saveProof }, icon('download'), 'Export proof'),
    ];
  } catch (error) {
    return [header, problem(error)];
  }
}

function story({ ledger }: View, row: number, { open }: DetailActions): Child {
  const rows = ledger.story(row);
  const isUnknown = rows.some((other) => ledger.outcome(other) === 'unknown');
  if (rows.length === 1 && !isUnknown) return undefined;
  // An agent may ask many times while it waits. How the story ends matters most.
  const steps = rows.slice(-MAX_STEPS).map((other) => {
    const [outcome, approver] = [ledger.name('outcome', other), ledger.name('approver', other)];
    const words = outcomeLabel(outcome) || reasonWords(ledger.name('reason', other)) || (approver && `by ${approver}`);
    const button = h(
      'button',
      { class: 'step', 'aria-current': other === row && 'true', onclick: () => open(other) },
      eventBadge(ledger.name('event', other)),
      h('span', {}, words),
      h('time', { title: toSeconds(ledger.time(other)) }, toSeconds(ledger.time(other)).slice(11)),
    );
    return h('li', {}, button);
  });
  return h(
    'div',
    {},
    rows.length > MAX_STEPS && h('p', { class: 'muted' }, `The last ${MAX_STEPS} of ${rows.length} receipts`),
    h('ol', { class: 'story', 'aria-label': 'This call' }, ...steps),
    isUnknown && h('p', { class: 'notice caution' }, outcomeMeaning('unknown')),
  );
}
