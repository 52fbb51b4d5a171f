// Verdicts, in words for a person.
import type { FaultKind, LogFault } from '../../portable/faults.js';
import type { FilesVerdict } from './verify-files.js';

const KINDS: Record<FaultKind, string> = {
  format: 'Format error',
  tampering: 'Tampering',
  trust: 'Not covered by this trust',
};

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

export function faultWords({ kind, file, line, message, code }: LogFault): string {
  const place = file === null ? '' : ` in ${file}${line === null ? '' : `, line ${line}`}`;
  return `${KINDS[kind]}${place}: ${message}. [${code}]`;
}

export function rootWords(fingerprint: string, pinned: boolean): string {
  const advice =
    '\n  This is only what the trust file says. Compare it with the fingerprint that you keep, or pass --root.';
  return `Root: ${fingerprint}${pinned ? '' : advice}`;
}

export function verdictWords(verdict: FilesVerdict): string {
  const { fault, receipts, seals, gaps, stores, pastTail } = verdict;
  if (fault) return `FAULTY. ${faultWords(fault)}`;
  const pruned = stores.reduce((sum, store) => sum + store.pruned, 0);
  const lines = [
    `${headline(verdict)}: ${counted(receipts, 'receipt')} under ${counted(seals, 'seal')}.`,
    reach(verdict),
    ...gaps.map(
      ({ store, acknowledged, found }) =>
        `  ${store} had ${counted(acknowledged, 'receipt')} then; these files reach ${found.toLocaleString('en')}.`,
    ),
    pruned > 0 && `${counted(pruned, 'earlier receipt')} went to an archive, as a prune receipt records.`,
    verdict.live && 'A gate is writing. This covers what it had committed when the check began.',
    pastTail > 0 &&
      `${counted(pastTail, 'byte')} of sealed commits lie past the protected tail, as after a crash. Run \`forewrit recover\`.`,
    verdict.quick && "Quick check: every hash, and the last signature of each signer's run.",
    rootWords(verdict.fingerprint, verdict.rootPinned),
  ];
  return lines.filter(Boolean).join('\n');
}

function headline({ complete, gaps }: FilesVerdict): string {
  if (complete) return 'Intact and complete';
  return gaps.length > 0 ? 'Intact, but with gaps' : 'Intact, but the end is unproven';
}

function reach({ complete, gaps, against }: FilesVerdict): string {
  if (complete) return `The log reaches the head that is known from ${against.join(' and a ').replace(/^c/, 'a c')}.`;
  if (gaps.length > 0) return 'An attended recovery acknowledged a loss, so this log can never be shown complete:';
  return 'Nothing in these files is wrong, but later receipts could have been cut off. To rule that out, pass --checkpoint with a newer checkpoint of each stream.';
}
