// An approval bundle's verdict. A bundle lasts minutes, so it is also checked as of when it was issued.
import { fromUtf8 } from '../../portable/bytes.js';
import type { AuthorizationVerdict } from '../../portable/dispatch/check-authorization.js';
import type { Platform } from '../../portable/trust.js';
import { BUNDLE_PATH } from '../files/evidence.js';
import type { Source } from '../files/source.js';
import { Bundle } from '../verify/check-bundle.js';
import { type Child, facts, h, mono } from './dom.js';
import { finding } from './finding.js';
import { underRoot } from './root-panel.js';

const REFUSALS: Record<string, string> = {
  FAIL: 'Not authorized',
  INSUFFICIENT_DATA: 'Not authorized: evidence is missing',
  NOT_APPLICABLE: 'This gate does not apply to the action',
  ERROR: 'Not authorized: the bundle could not be judged',
};

/** One section for each folder, with its requests and its root. */
export async function bundleSections(platform: Platform, sources: Source[]): Promise<HTMLElement[]> {
  const folderOf = ({ path }: Source): string | undefined => BUNDLE_PATH.exec(path)?.[1];
  const sections: HTMLElement[] = [];
  for (const folder of new Set(sources.map(folderOf))) {
    const findings = h('div', { class: 'findings', 'aria-live': 'polite' });
    let fingerprint: string | undefined;
    for await (const bundle of Bundle.allIn(
      platform,
      sources.filter((source) => folderOf(source) === folder),
    )) {
      findings.append(await bundleFinding(bundle));
      fingerprint = bundle.fingerprint;
    }
    const matches = async (digits: string): Promise<boolean> => digits === fingerprint;
    const root = fingerprint ? await underRoot('SHA-256 of trust-root.pub', fingerprint, matches, [findings]) : [];
    sections.push(h('div', { class: 'summary' }, findings, ...root));
  }
  return sections;
}

async function bundleFinding(bundle: Bundle): Promise<HTMLElement> {
  const subject = 'Approval bundle';
  const now = await bundle.checkAt(new Date().toISOString());
  if (now.outcome === 'PASS') {
    const words = 'Every signature, approval and time limit holds now. This does not show whether the action has run.';
    return finding({ tone: 'good', subject, headline: 'Authorized' }, h('p', {}, words), ...contents(bundle));
  }
  const { claimedTime } = bundle;
  const then = claimedTime === undefined ? undefined : await bundle.checkAt(claimedTime);
  if (then?.outcome === 'PASS') {
    return finding(
      { tone: 'caution', subject, headline: 'Authorized when it was issued, but not now' },
      h(
        'p',
        {},
        `Every signature, approval and time limit holds as of ${claimedTime}, the time that it was signed with.`,
      ),
      ...contents(bundle, ['Now', reason(now)]),
    );
  }
  const isDifferent = then !== undefined && then.reasonCode !== now.reasonCode;
  return finding(
    { tone: now.outcome === 'NOT_APPLICABLE' ? 'neutral' : 'bad', subject, headline: REFUSALS[now.outcome] as string },
    h('p', {}, 'A dispatcher would send nothing. The action is not shown, because the bundle does not vouch for it.'),
    facts([
      ['Request', mono(bundle.requestId)],
      ['Now', reason(now)],
      ['When issued', isDifferent && reason(then)],
    ]),
  );
}

const reason = ({ outcome, reasonCode }: AuthorizationVerdict): Child => mono(`${outcome} ${reasonCode}`);

function contents(bundle: Bundle, ...more: [string, Child][]): Child[] {
  const { plan, planBytes, approvals } = bundle.contents();
  return [
    facts([
      ['Request', mono(bundle.requestId)],
      ['Tool', plan.tool],
      ['Target', plan.target],
      ['Workload', plan.workload_id],
      ['For', plan.subject_id],
      [
        'Approved by',
        approvals
          .map(({ approver_id, role }) => `${approver_id} (${role})`)
          .sort()
          .join(', '),
      ],
      ...more,
    ]),
    h('details', {}, h('summary', {}, 'The signed action plan'), h('pre', {}, fromUtf8(planBytes).trimEnd())),
  ];
}
