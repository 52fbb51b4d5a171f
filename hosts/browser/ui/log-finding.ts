// A log's verdict in plain words.

import { Fault } from '../../../core/codes.js';
import { counted } from '../../portable/counted.js';
import type { FaultKind, LogFault } from '../../portable/faults.js';
import type { LogVerdict } from '../../portable/log-verdict.js';
import type { CheckedLog } from '../verify/check-log.js';
import { type Child, facts, h, mono, sentence } from './dom.js';
import { finding } from './finding.js';

const HEADLINES: Record<FaultKind, string> = {
  tampering: 'Faulty: this is not the log that was signed',
  format: 'Faulty: a file is not as a gate wrote it',
  trust: 'Faulty: this trust file does not cover the log',
};

export interface Reach {
  /** Whether heads from protected state were given. */
  isProtected: boolean;
  checkpoints: number;
  /** The logs of a fleet that could not be had. */
  absent: string[];
}

/** `footer` is for the progress of the full check. */
export function logFinding(checked: CheckedLog, known: Reach, footer?: Child): HTMLElement {
  const { verdict, quick, excerpt } = checked;
  const subject = quick ? 'Quick verdict' : 'Log · every hash and signature checked';
  const quickNote =
    quick && h('p', {}, 'This checked every hash, and the last signature of each run, which covers the ones before.');
  if (verdict.fault) {
    const { code, kind } = verdict.fault;
    const headline = code === Fault.TRUNCATED ? 'Faulty: the end of the log is missing' : HEADLINES[kind];
    const about = { tone: 'bad', subject: quick ? subject : 'Log', headline } as const;
    return finding(about, ...faultBody(verdict.fault, excerpt), footer);
  }
  const { gaps, receipts, seals, stores } = verdict;
  const complete = verdict.complete && known.absent.length === 0;
  const unproven = gaps.length + known.absent.length > 0 ? 'Intact, but with gaps' : 'Intact, but the end is unproven';
  const pruned = stores.reduce((sum, store) => sum + store.pruned, 0);
  return finding(
    { tone: complete ? 'good' : 'caution', subject, headline: complete ? 'Intact and complete' : unproven },
    ...reach(verdict, known),
    quickNote,
    facts(
      [
        ['Receipts', receipts.toLocaleString('en')],
        ['Seals', seals.toLocaleString('en')],
        ['Segments', checked.files.length.toLocaleString('en')],
        ['Archived earlier', pruned > 0 && pruned.toLocaleString('en')],
      ],
      'figures',
    ),
    footer,
  );
}

function reach({ complete, gaps }: LogVerdict, { isProtected, checkpoints, absent }: Reach): Child[] {
  const against = [
    ...(isProtected ? ['the head in this deployment’s protected state'] : []),
    ...(checkpoints > 0 ? [checkpoints === 1 ? 'its checkpoint' : `all ${checkpoints} checkpoints`] : []),
  ];
  const sound = 'No receipt was changed, dropped or reordered';
  if (absent.length > 0) return [h('p', {}, `${sound} in these files, but nothing of ${absent.join(', ')} is here.`)];
  if (complete) {
    const limit =
      'A checkpoint proves the log up to where it was made. One that you kept is worth more than one that came with it.';
    return [
      h('p', {}, `${sound}, and the log reaches ${against.join(' and ')}.`),
      !isProtected && h('p', { class: 'muted' }, limit),
    ];
  }
  if (gaps.length === 0) {
    const advice = 'Add a newer checkpoint of each stream to rule that out.';
    return [h('p', {}, `${sound} in these files, but later ones could have been cut off. ${advice}`)];
  }
  const items = gaps.map(({ store, acknowledged, found }) =>
    h('li', {}, mono(store), ` had ${counted(acknowledged, 'receipt')}; these files reach ${found}.`),
  );
  return [h('p', {}, 'A person acknowledged a loss, so this log can never be shown complete.'), h('ul', {}, ...items)];
}

function faultBody({ code, file, line, message }: LogFault, excerpt: string | undefined): Child[] {
  return [
    h('p', {}, ...sentence(message)),
    facts([
      ['File', mono(file ?? undefined)],
      ['Line', line?.toLocaleString('en')],
      ['Code', mono(code)],
    ]),
    excerpt && h('details', {}, h('summary', {}, 'That line, not verified'), h('pre', {}, excerpt)),
  ];
}
