import { counted, grouped } from '../../portable/counted.js';
import type { ReplayFailure, ReplayReport } from '../../portable/replay-log.js';
import { visible } from '../cli/visible.js';
import { formatTime } from '../policy/dates.js';
import { shortened } from '../policy/wording.js';
import { faultWords } from '../verifying/words.js';
import type { Judgment, PastCall, RehearsalReport } from './rehearsal.js';

const lines = (...parts: (string | false | null)[]): string => parts.filter(Boolean).join('\n');

const more = (total: number, shown: number): string | false =>
  total > shown && `  and ${grouped(total - shown)} more. Raise --limit to see them.`;

function failureWords({ kind, file, line, case: place, recorded, recomputed }: ReplayFailure): string {
  const receipt = `the receipt at ${file}:${line} (${recorded.event}, ${recorded.reason})`;
  const start = `  ${place.file}:${place.line}:`;
  if (kind === 'altered')
    return `${start} this is not the case that ${receipt} names. It was altered, unless a failed commit left it and the right one was lost.`;
  if (kind === 'forged') return `${start} the approval in this case has a wrong signature, yet ${receipt} rests on it.`;
  return `${start} this case does not give ${receipt}. It gives:\n    ${recomputed}`;
}

export function replayWords(report: ReplayReport): string {
  const { fault, decisions, same, different, altered, missing, unreplayed, strays, failures } = report;
  const headline = fault || different + altered > 0 ? 'DIFFERENT' : unreplayed > 0 ? 'Incomplete' : 'Same';
  const tally = `${grouped(same)} of ${counted(decisions, 'decision')} replayed byte for byte.`;
  return lines(
    fault && `FAULTY. The log does not verify. ${faultWords(fault)}`,
    report.ok && same === 0 ? 'Nothing was replayed: there is no case.' : fault ? tally : `${headline}: ${tally}`,
    ...failures.map(failureWords),
    more(different + altered, failures.length),
    missing > 0 && `${counted(missing, 'decision')} could not be tried, because the case was deleted or never stored.`,
    unreplayed > 0 &&
      `${counted(unreplayed, 'decision')} could not be tried, because the release is missing or damaged. Restore from a backup:`,
    ...report.missingReleases.map((digest) => `  artifacts/${digest}.json`),
    strays > altered &&
      `No receipt names ${counted(strays - altered, 'line')} among the cases, as after a crash or a failed commit.`,
    !fault && !report.complete && 'The log is intact, but not proven complete. See `forewrit verify`.',
  );
}

function judgmentWords({ verdict, reason, rules, argument }: Judgment): string {
  if (rules.length > 0) return `${verdict} (${rules.length > 1 ? 'rules' : 'rule'} ${rules.join(', ')})`;
  return verdict === 'allow' ? verdict : `${verdict} (${[reason, visible(argument ?? '')].filter(Boolean).join(' ')})`;
}

const callWords = ({ time, store, seq, agent, operation, args }: PastCall): string =>
  `  ${formatTime(time)} ${store} #${seq} ${[agent, operation, JSON.stringify(args)].map((text) => visible(shortened(text ?? '-'))).join(' ')}`;

export function rehearsalWords(file: string, rehearsal: RehearsalReport, replay: ReplayReport): string {
  const { unchanged, changed, cannotTell, transitions, changes, doubts } = rehearsal;
  const kinds = Object.entries(transitions).map(([transition, count]) => `${grouped(count)} ${transition}`);
  return lines(
    `${file} would have decided ${grouped(changed)} of ${counted(unchanged + changed + cannotTell, 'call')} differently${changed > 0 ? `: ${kinds.join(', ')}` : ''}.`,
    ...changes.map((call) => `${callWords(call)}\n    ${judgmentWords(call.before)} -> ${judgmentWords(call.after)}`),
    more(changed, changes.length),
    cannotTell > 0 && `Cannot tell for ${counted(cannotTell, 'call')}: the case did not keep what the draft reads.`,
    ...doubts.map((call) => `${callWords(call)}\n    ${judgmentWords(call.before)} -> cannot tell: ${call.why}`),
    more(cannotTell, doubts.length),
    (!replay.ok || replay.missing > 0) && `\nOnly cases that replay were tried.\n${replayWords(replay)}`,
  );
}
