// What `recover` found and will do, in plain words.

import { Cause } from '../../../core/codes.js';
import { counted } from '../../portable/counted.js';
import type { Remains } from '../admin/rebuild-state.js';
import type { Coordinator } from '../evidence/coordinator.js';
import type { Diagnosis } from '../evidence/diagnosis.js';
import { FINDINGS } from '../evidence/health.js';
import { LOG_KINDS } from '../ports.js';
import { segmentName } from '../providers/file-log.js';

interface Words {
  json: { found: string[]; willDo: string[] };
  text: string;
}

const NEW_STREAM = 'start a new stream that names the old head. `verify` will report the gap for ever';
const RENEW = 'have the root sign a new authorization, which voids every unused approval';

function inWords(found: string[], willDo: string[]): Words {
  const list = (lines: string[]): string[] => lines.map((line) => `  - ${line}`);
  return { json: { found, willDo }, text: ['Found:', ...list(found), 'Recovery will:', ...list(willDo)].join('\n') };
}

export function describeRecovery(coordinator: Coordinator, diagnosis: Diagnosis, renews: boolean): Words {
  const { plan, fault } = diagnosis;
  if (plan.cause === undefined)
    return inWords(['an earlier recovery stopped just before its last step'], ['clear the latch']);
  const { stream, time } = coordinator.snapshot.state;
  const finding = FINDINGS[plan.cause] ?? plan.cause;
  // The latch keeps its cause after the files have been put back.
  const isMended = plan.action === 'adopt' && plan.cause === Cause.LOG_BEHIND;
  const found = [isMended ? 'the log was shorter than protected state says. Its files are back, and verify' : finding];
  const willDo: string[] = [];
  if (fault && plan.cause === Cause.INTEGRITY)
    found.push(`${fault.file ?? 'the log'}${fault.line ? `, line ${fault.line}` : ''}: ${fault.message}`);
  for (const kind of LOG_KINDS) {
    const { position, commits, tornBytes } = diagnosis[kind];
    const { size, segment, offset } = stream[kind];
    if (position === 'behind')
      found.push(
        `the ${kind} log should hold ${counted(size, 'receipt')}, ending at byte ${offset} of ${segmentName(stream.id, kind, segment)}`,
      );
    if (plan.action !== 'adopt') continue;
    if (commits.length > 0)
      willDo.push(
        `adopt ${counted(commits.length, 'valid commit')} past the ${kind} log's protected tail; any allow there stays "outcome unknown"`,
      );
    if (tornBytes > 0) willDo.push(`move ${counted(tornBytes, 'torn byte')} from the ${kind} log to .forewrit/salvage`);
  }
  if (plan.action === 'new-stream')
    willDo.push('move torn bytes, and any segment that does not verify, to .forewrit/salvage', NEW_STREAM);
  if (plan.cause === Cause.CLOCK) {
    const [trusted, clock] = [time.highest, coordinator.now()].map((at) => new Date(at).toISOString());
    found.push(`trusted time is ${trusted}, and this machine's clock says ${clock}. Check that the clock is right`);
    willDo.push('start a new epoch at the present time, which voids every unused approval');
  } else if (plan.attended && !renews) willDo.push('void every unused approval');
  if (renews) willDo.push(RENEW);
  return inWords(found, [...willDo, 'write a signed recovery-exit receipt, and let calls run again']);
}

export function describeRemains({ authority, streams }: Remains): Words {
  const { generation, issued } = authority.release.policy.body;
  const found = [
    `${FINDINGS[Cause.STATE_MISSING]}, so nothing can show that these files are the newest`,
    `the log holds ${counted(streams.at(-1)?.primary.size ?? 0, 'receipt')}`,
    `the newest policy here is generation ${generation}, signed ${new Date(issued).toISOString()}. Check that nothing was revoked after it`,
  ];
  return inWords(found, ['make protected state from that policy', RENEW, NEW_STREAM]);
}
