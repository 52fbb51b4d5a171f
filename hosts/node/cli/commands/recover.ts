import { Cause } from '../../../../core/codes.js';
import type { Authority } from '../../../portable/authority.js';
import { ForewritError } from '../../../portable/errors.js';
import type { LogFault } from '../../../portable/faults.js';
import { rebuildState, surveyRemains } from '../../admin/rebuild-state.js';
import type { Deployment } from '../../deployment.js';
import { auditStream } from '../../evidence/audit.js';
import type { Coordinator } from '../../evidence/coordinator.js';
import { type Diagnosis, diagnose } from '../../evidence/diagnosis.js';
import { describeHealth } from '../../evidence/health.js';
import { type ExitOptions, enterRecovery, recover, recoversUnattended } from '../../evidence/recovery.js';
import { defineCommand, type Invocation, type Report } from '../command.js';
import { KEY_OPTION, People } from '../people.js';
import { confirm } from '../prompts.js';
import { describeRecovery, describeRemains } from '../recovery-words.js';
import { readRelease } from '../releasing.js';
import { needsRenewal, prepareRenewal } from '../renewal.js';
import { openCoordinator, withDeployment } from '../with-deployment.js';

const OPTIONS = {
  'dry-run': { about: 'only say what was found and what would be done' },
  yes: { about: 'do not ask before an attended recovery' },
  'accept-loss': { about: 'give up a log that cannot be restored; `verify` reports the gap for ever' },
  clock: { about: 'set trusted time back to the clock, after a jump forward; voids every approval' },
  release: { value: 'FILE', about: 'activate this release with the exit, such as one from `revoke --out`' },
  key: KEY_OPTION,
} as const;

type Recovering = Invocation<typeof OPTIONS>;

export const command = defineCommand({
  usage: ['[--dry-run] [--yes] [--accept-loss] [--clock] [--release FILE]'],
  about:
    "Says why calls are blocked and what it will do, then does it. It deletes no evidence.\nA crash or an outage needs no person. Anything else needs an administrator's key.",
  options: OPTIONS,
  maxPositionals: 0,
  examples: ['forewrit recover --dry-run', 'forewrit recover --accept-loss --yes'],
  run: (invocation) =>
    withDeployment(invocation.dir, async (deployment) => {
      const people = new People(deployment.layout.keys, invocation.options.key);
      if (await deployment.providers.state.read()) return recoverStream(invocation, deployment, people);
      const remains = await surveyRemains(deployment);
      const words = describeRemains(remains);
      invocation.say(words.text);
      const summary = { cause: Cause.STATE_MISSING, action: 'new-stream', attended: true, ...words.json };
      const stop = await agree(invocation, summary, true);
      if (stop) return stop;
      await people.root(remains.authority.trustFile);
      await rebuildState(deployment, remains);
      return recoverStream(
        { ...invocation, options: { ...invocation.options, yes: true }, say: () => {} },
        deployment,
        people,
      );
    }),
});

async function recoverStream(invocation: Recovering, deployment: Deployment, people: People): Promise<Report> {
  const coordinator = await openCoordinator(deployment);
  const olderFault = await auditStream(coordinator);
  if (invocation.options.clock) await wantNewEpoch(coordinator, olderFault);
  const found = await coordinator.locked(() => diagnose(coordinator, olderFault));
  const { plan } = found;
  if (plan.action === 'none') {
    // The clock or an expiry can still block calls.
    const { advice } = describeHealth(coordinator);
    return {
      json: { recovered: false, ...plan, cause: null, advice },
      text: `Nothing to recover: the log, protected state and the latch agree.${advice ? `\n${advice}` : ''}`,
    };
  }

  const { authority } = found.fallback;
  const file = invocation.options.release;
  const carried = file === undefined ? undefined : await readRelease(deployment.platform, file);
  if (carried) authority.requireSuccessor(carried);
  if (carried && plan.cause === undefined)
    throw new ForewritError('USAGE', 'this needs no exit. Run `forewrit recover`, then `forewrit activate`');
  const renews = !carried && plan.cause !== undefined && needsRenewal(coordinator, authority, plan.cause);
  const attended =
    plan.cause !== undefined && (plan.attended || renews || !coordinator.signer(authority, recoversUnattended));
  const words = describeRecovery(coordinator, found, renews);
  const summary = { cause: plan.cause ?? null, action: plan.action, attended, ...words.json };
  invocation.say(words.text);
  if (plan.action === 'new-stream' && !invocation.options['dry-run']) await block(coordinator, plan.cause);
  const stop =
    attended || invocation.options['dry-run']
      ? await agree(invocation, summary, plan.action === 'new-stream')
      : undefined;
  if (stop) return stop;

  const exit: ExitOptions = attended
    ? await attend(carried ?? authority, people)
    : { signerUnder: (under) => coordinator.signer(under, recoversUnattended) };
  if (carried) exit.release = async () => carried.text;
  if (renews) exit.release = await prepareRenewal(coordinator, authority, people);
  await coordinator.locked(async () => recover(coordinator, await diagnoseAgain(coordinator, found, olderFault), exit));
  return { json: { recovered: true, ...summary }, text: 'Recovered. Calls can run again.' };
}

/** One exit records one cause, and the clock must not stand in for a graver one. */
async function wantNewEpoch(coordinator: Coordinator, olderFault: LogFault | null): Promise<void> {
  const { plan } = await coordinator.locked(() => diagnose(coordinator, olderFault));
  if (plan.attended && plan.cause !== Cause.CLOCK) {
    throw new ForewritError(
      'RECOVERY-NEEDED',
      'the stream has another fault. Run `forewrit recover` first, then again with --clock',
    );
  }
  coordinator.unlatched = Cause.CLOCK;
}

/** A gate that is running may not have seen the fault. Now that it is known, nothing more may run. */
function block(coordinator: Coordinator, cause: string): Promise<void> {
  return coordinator.locked(() => enterRecovery(coordinator, cause));
}

/** Gives the report to stop with, unless the person goes ahead. */
async function agree({ options }: Recovering, summary: object, losesLog: boolean): Promise<Report | undefined> {
  const json = { recovered: false, ...summary };
  if (options['dry-run']) {
    const warning = losesLog
      ? ' If you have the files, put them back first; without them, this needs --accept-loss.'
      : '';
    return { json, text: `Nothing was changed.${warning}`, exitCode: 1 };
  }
  if (losesLog && !options['accept-loss']) {
    return {
      json,
      text: 'Not done. Put the files back and run this again; or, to go ahead without them, add --accept-loss.',
      exitCode: 1,
    };
  }
  await confirm('Go ahead?', options.yes);
}

async function attend(authority: Authority, people: People): Promise<ExitOptions> {
  const signer = await people.signer(
    authority.liveGrants.filter(({ recovery }) => recovery === 'attended'),
    'an administrator',
  );
  return { signerUnder: () => signer };
}

/** The lock was not held while the person read and typed. What they agreed to must still be what is needed. */
async function diagnoseAgain(
  coordinator: Coordinator,
  agreed: Diagnosis,
  olderFault: LogFault | null,
): Promise<Diagnosis> {
  const current = await diagnose(coordinator, olderFault);
  const isSame = current.plan.action === agreed.plan.action && current.plan.cause === agreed.plan.cause;
  if (isSame || (!current.plan.attended && !agreed.plan.attended)) return current;
  throw new ForewritError(
    'RECOVERY-RACE',
    'the stream changed meanwhile, so nothing was done. Run `forewrit recover` again',
  );
}
