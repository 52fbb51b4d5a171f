// Verdicts, in words for a person.
import { counted, grouped } from '../../portable/counted.js';
import type { FaultKind, LogFault } from '../../portable/faults.js';
import type { ReceiptVerdict } from '../../portable/proof.js';
import type { Report } from '../cli/command.js';
import { columns } from '../cli/visible.js';
import type { BundleVerdict } from './verify-bundle.js';
import type { FilesVerdict } from './verify-files.js';

const KINDS: Record<FaultKind, string> = {
  format: 'Format error',
  tampering: 'Tampering',
  trust: 'Not covered by this trust',
};

export function faultWords({ kind, file, line, message, code }: LogFault): string {
  const place = file === null ? '' : ` in ${file}${line === null ? '' : `, line ${line}`}`;
  return `${KINDS[kind]}${place}: ${message}. [${code}]`;
}

function rootWords(fingerprint: string, pinned: boolean): string {
  const advice =
    '\n  This is only what the trust file says. Compare it with the fingerprint that you keep, or pass --root.';
  return `Root: ${fingerprint}${pinned ? '' : advice}`;
}

export function verdictWords(verdict: FilesVerdict): string {
  const { fault, receipts, seals, gaps, stores, pastTail } = verdict;
  const wayOut = verdict.protectedState ? '\n`forewrit recover --dry-run` says what can be done.' : '';
  if (fault) return `FAULTY. ${faultWords(fault)}${fault.kind === 'trust' ? '' : wayOut}`;
  const pruned = stores.reduce((sum, store) => sum + store.pruned, 0);
  const lines = [
    `${headline(verdict)}: ${counted(receipts, 'receipt')} under ${counted(seals, 'seal')}.`,
    reach(verdict),
    ...gaps.map(
      ({ store, acknowledged, found }) =>
        `  ${store} had ${counted(acknowledged, 'receipt')} then; these files hold ${grouped(found)}.`,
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

function reach({ complete, gaps, protectedState, checkpoints, stores, absent }: FilesVerdict): string {
  if (gaps.length > 0) return 'An attended recovery acknowledged a loss, so this log can never be shown complete:';
  if (absent.length > 0) return absentWords(absent);
  const pruned = checkpoints.find(({ store, size }) => stores.some((log) => log.store === store && size < log.pruned));
  if (pruned) return `${pruned.file} lies in the pruned part and was not compared. Name the archive as a LOG too.`;
  if (!complete && checkpoints.length > 0) {
    return 'Nothing in these files is wrong, but a stream has no checkpoint, or a log that the record names is not all here. Pass the fallback log, the newest segments and a checkpoint of each stream.';
  }
  if (!complete) {
    return 'Nothing in these files is wrong, but later receipts could have been cut off. To rule that out, pass --checkpoint with a recent checkpoint of each stream.';
  }
  const named = checkpoints.map(({ file, bundled }) => (bundled ? 'the checkpoint that came with it' : file));
  const heads = new Set([...(protectedState ? ['the head in protected state'] : []), ...named]);
  return `The log reaches or extends ${[...heads].join(' and ')}.`;
}

export function absentWords(stores: string[]): string {
  if (stores.length === 0) return '';
  return `Nothing of ${stores.join(', ')} is here. Gather the other replicas' segments into this log folder to check the fleet as a whole.`;
}

export function proofWords(verdict: ReceiptVerdict, pinned: boolean, comparedArguments: boolean): string {
  if (!verdict.valid) return `FAULTY. ${faultWords(verdict.fault)}`;
  const { seq, store, event, time, agent, operation, reason, approver, outcome } = verdict.receipt;
  const { subject, tenant, purpose } = verdict.case?.request ?? {};
  const said = { time: new Date(time).toJSON(), event, agent, operation, reason, approver, outcome, id: verdict.id };
  const disclosed = { subject, tenant, purpose, arguments: verdict.case?.args };
  const rows = [
    ...Object.entries(said).filter(([, value]) => value),
    ...Object.entries(disclosed).flatMap(([name, value]) => (value ? [[name, JSON.stringify(value)]] : [])),
  ];
  const lines = [
    `Valid: receipt ${seq} of ${store} is under a good seal. A proof says nothing of the rest of the log.`,
    columns(rows as string[][], '  '),
    verdict.case && 'The disclosed case is the one that the receipt names.',
    comparedArguments && 'The call had exactly the arguments that you gave.',
    verdict.retired &&
      'Its key has since been retired. If that key was stolen, only the log can vouch for this receipt.',
    rootWords(verdict.fingerprint, pinned),
  ];
  return lines.filter(Boolean).join('\n');
}

export function bundleWords(
  { outcome, reasonCode, requestId, at, fingerprint }: BundleVerdict,
  pinned: boolean,
): string {
  const finding =
    outcome === 'PASS'
      ? `Authorized: every signature, approval and time limit of ${requestId} holds at ${at}. This does not show whether the action has run.`
      : `NOT AUTHORIZED at ${at}: ${outcome} ${reasonCode}. To check it as of another time, pass --at.`;
  return `${finding}\n${rootWords(fingerprint, pinned)}`;
}

/** For a command that will not vouch for a faulty log. */
export const refusedOver = (fault: LogFault, consequence: string): Report => ({
  json: { intact: false, fault },
  text: `FAULTY. ${faultWords(fault)}\n${consequence}.`,
  exitCode: 1,
});
