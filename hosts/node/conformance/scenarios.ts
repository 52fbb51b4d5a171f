// The eleven scenarios. Each has a deployment of its own, with one gate open on it.
import { Cause, Event, Fault, Reason } from '../../../core/codes.js';
import { receiptsIn } from './audit.js';
import type { Faults } from './faults.js';
import type { Vector } from './options.js';
import { expect, type Rig } from './rig.js';
import { asStranger, expectDenial, expectRun, type Scenario } from './steps.js';

/** A call that would have run meets the faults. */
export async function callUnder(rig: Rig, vector: Vector, faults: Faults, log?: 'fallback' | null): Promise<void> {
  await rig.clear(vector);
  rig.trace.attempts = { primary: 0, fallback: 0 };
  rig.faults = faults;
  await expectDenial(rig, vector, log === undefined ? {} : { reason: Reason.EVIDENCE_UNAVAILABLE, log });
  expect(!rig.gate.health().ready, 'the gate says that it is ready');
}

async function expectLatched(rig: Rig): Promise<void> {
  expect((await rig.providers.latch.read()).cause !== null, 'the latch is not set');
}

/** With the fault gone, only what was stored can keep a new gate from running the call. */
async function expectStillBlocked(rig: Rig, vector: Vector): Promise<void> {
  await rig.reopen();
  await expectDenial(rig, vector, { reason: Reason.RECOVERY_ONLY });
}

export const SCENARIOS: Record<string, Scenario> = {
  async allow(rig, vector) {
    const { status, receipt } = await expectRun(rig, vector);
    expect(status === 'completed', 'the handler threw');
    await rig.closeGates();
    const receipts = [...(await receiptsIn(rig.providers)).values()];
    const outcomes = receipts.filter(({ event, allow }) => event === Event.OUTCOME && allow === receipt.id);
    expect(outcomes.length === 1 && outcomes[0]?.outcome === status, 'the log does not have the outcome once');
  },

  deny: (rig, vector) => expectDenial(rig, asStranger(rig, vector), { reason: Reason.LEASE_MISSING, log: 'primary' }),

  async 'primary-log-failure'(rig, vector) {
    await callUnder(rig, vector, { primary: true }, 'fallback');
    const { primary, fallback } = rig.trace.attempts;
    expect(primary === 2 && fallback === 1, 'the allow did not become one denial, offered once to each log');
    await expectStillBlocked(rig, vector);
  },

  async 'dual-log-failure'(rig, vector) {
    await callUnder(rig, vector, { primary: true, fallback: true }, null);
    await expectLatched(rig);
    await expectStillBlocked(rig, vector);
  },

  async 'state-commit-failure'(rig, vector) {
    await callUnder(rig, vector, { state: 'fails' }, null);
    await expectStillBlocked(rig, vector);
  },

  async 'latch-set'(rig, vector) {
    await rig.clear(vector);
    await rig.providers.latch.set(Cause.OUTAGE, (await rig.stream()).recovery);
    await expectDenial(rig, vector, { reason: Reason.RECOVERY_ONLY, log: 'fallback' });
  },

  async 'log-rollback'(rig, vector) {
    await rig.clear(vector);
    const { id, primary: earlier } = await rig.stream();
    await expectDenial(rig, asStranger(rig, vector), { log: 'primary' });
    await rig.closeGates();
    const log = rig.providers.log(id, 'primary');
    const letGo = await rig.providers.lock.acquire(rig.surroundings().deadlineMs);
    try {
      for (const { number } of (await log.segments()).toReversed())
        if (number >= earlier.segment) await log.cut(number, number === earlier.segment ? earlier.offset : 0);
    } finally {
      letGo?.();
    }
    rig.expectedFault = Fault.TRUNCATED;
    // Even a gate that may recover by itself must not do so from this.
    await rig.open(true);
    await expectDenial(rig, vector, { reason: Reason.RECOVERY_ONLY });
  },

  async 'reopened-log'(rig, vector) {
    const first = await expectRun(rig, vector);
    await rig.reopen();
    rig.faults = { handler: true };
    const second = await expectRun(rig, vector);
    expect(second.status === 'indeterminate', `a call whose handler threw was ${second.status}`);
    const [before, after] = [first.receipt, second.receipt];
    expect(before && after?.store === before.store && after.seq > before.seq, 'the sequence did not go on');
  },

  'malformed-latch': (rig, vector) => callUnder(rig, vector, { malformedLatch: true }),

  async 'false-primary-acknowledgment'(rig, vector) {
    await callUnder(rig, vector, { state: 'lies' }, null);
    await expectStillBlocked(rig, vector);
  },

  async 'false-fallback-acknowledgment'(rig, vector) {
    await callUnder(rig, vector, { primary: true, state: 'lies' }, null);
    await expectLatched(rig);
    await expectStillBlocked(rig, vector);
  },
};
