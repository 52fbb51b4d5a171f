// Scenarios that concern a deployment and not one operation. Each runs once.
import { Event } from '../../../core/codes.js';
import type { Draft } from '../../portable/payloads.js';
import { always } from '../policy/vocabulary.js';
import { receiptsIn } from './audit.js';
import type { Vector } from './options.js';
import { expect, type Rig } from './rig.js';
import { callUnder } from './scenarios.js';
import { CannotRun, expectRun, hasRun } from './steps.js';

const ROUNDS = 4;
const CALLS_AT_ONCE = 4;

export async function concurrency(rig: Rig, vectors: Vector[]): Promise<void> {
  const vector = vectors.find((candidate) => rig.verdictOf(candidate).verdict === 'allow');
  if (!vector) throw new CannotRun('it needs a vector that is allowed without approval');
  const gates = [rig.gate, await rig.open()];
  for (let round = 0; round < ROUNDS; round++) {
    const calls = gates.flatMap((gate) => Array.from({ length: CALLS_AT_ONCE }, () => rig.call(vector, gate)));
    const refused = (await Promise.all(calls)).find((result) => !hasRun(result));
    expect(!refused, `with two gates on one stream, a permitted call was denied (${refused?.reason})`);
  }
  expect(rig.observed.runs.length === ROUNDS * CALLS_AT_ONCE * gates.length, 'not every call ran exactly once');
}

export async function recoveryExit(rig: Rig, vector: Vector): Promise<void> {
  await callUnder(rig, vector, { primary: true, fallback: true }, null);
  await rig.reopen(true);
  expect(rig.gate.health().ready, 'a gate with a recovery key did not recover once the outage had ended');
  const [{ exit }, latch] = [await rig.stream(), await rig.providers.latch.read()];
  const receipt = (await receiptsIn(rig.providers)).get(exit ?? '');
  expect(receipt?.event === Event.RECOVERY_EXIT, 'protected state names no recovery-exit receipt');
  expect(latch.cause === null && latch.exit === exit, 'the latch was not cleared by that receipt');
  await expectRun(rig, vector);
}

export const askingAlways = (draft: Draft): Draft => ({
  ...draft,
  rules: [{ id: 'ask', effect: 'ask', match: 'all', conditions: [always()] }],
});

/** Under `askingAlways`. */
export async function overrides(rig: Rig, vector: Vector): Promise<void> {
  const { waiting } = rig.providers;
  const { runs } = rig.observed;
  await rig.clear(vector);
  const backup: [string, Uint8Array | null][] = [];
  for (const { name } of await waiting.list()) backup.push([name, await waiting.get(name)]);

  const other = await rig.call({ ...vector, tenant: rig.setting.planted.identity });
  expect(other.status === 'pending' && !runs[0], 'an approval was used for another request');
  await Promise.all(Array.from({ length: CALLS_AT_ONCE }, () => rig.call(vector)));
  expect(runs.length === 1, `one approval gave ${runs.length} runs`);

  await rig.closeGates();
  for (const [name, bytes] of backup) if (bytes) await waiting.put(name, bytes);
  await rig.open();
  const again = await rig.call(vector);
  expect(again.status === 'pending' && runs.length === 1, 'an approval that was restored from a backup ran again');
  await rig.gate.reject(again.requestId, rig.setting.signers.approver);
  expect((await rig.call(vector)).status === 'denied', 'a request that was rejected was not denied');
}
