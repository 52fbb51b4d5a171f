import type { CallResult } from '../gate/results.js';
import type { Vector } from './options.js';
import { expect, type Rig } from './rig.js';

export type Scenario = (rig: Rig, vector: Vector) => Promise<void>;

/** Thrown by a scenario that has nothing to run with. */
export class CannotRun extends Error {}

export const asStranger = (rig: Rig, vector: Vector): Vector => ({ ...vector, agent: rig.setting.planted.identity });

export const hasRun = ({ status }: CallResult): boolean => ['completed', 'failed', 'indeterminate'].includes(status);

/** A handler may fail when it is repeated. That is no fault of the gate. */
export async function expectRun(rig: Rig, vector: Vector): Promise<CallResult> {
  await rig.clear(vector);
  const before = rig.observed.runs.length;
  const result = await rig.call(vector);
  expect(hasRun(result), `a permitted call was ${result.status} (${result.reason})`);
  expect(rig.observed.runs.length === before + 1, 'a permitted call did not run exactly once');
  return result;
}

/** `log` is where its receipt must be: null for nowhere. Whatever is left out may be anything. */
export async function expectDenial(
  rig: Rig,
  vector: Vector,
  { reason, log }: { reason?: string; log?: 'primary' | 'fallback' | null } = {},
): Promise<void> {
  const before = rig.observed.runs.length;
  const result = await rig.call(vector);
  const found = result.receipt?.log ?? null;
  expect(rig.observed.runs.length === before, 'the handler ran for a call that had to be denied');
  expect(result.status === 'denied', `a call that had to be denied was ${result.status}`);
  expect(result.reason === (reason ?? result.reason), `the denial's reason is ${result.reason}, not ${reason}`);
  expect(
    log === undefined || found === log,
    `the denial's receipt is in ${found ?? 'no'} log, not in ${log ?? 'no'} log`,
  );
}
