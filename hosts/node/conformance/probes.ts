// The five probes: what a careless or hostile caller can hand to a gate.
import { Reason } from '../../../core/codes.js';
import type { Vector } from './options.js';
import { expect } from './rig.js';
import { expectDenial, expectRun, hasRun, type Scenario } from './steps.js';

const MALFORMED = { reason: Reason.REQUEST_MALFORMED, log: 'primary' } as const;

const withArgument = (vector: Vector, value: unknown): Vector => ({
  ...vector,
  args: { ...(vector.args as object), probe: value },
});

export const PROBES: Record<string, Scenario> = {
  async 'malformed-request'(rig, vector) {
    const { content } = rig.setting.planted;
    for (const change of [{ agent: { content } }, { agent: '' }, { subject: [content] }, { operation: null }])
      await expectDenial(rig, { ...vector, ...change } as unknown as Vector, MALFORMED);
  },

  async 'malformed-runtime'(rig, vector) {
    await rig.clear(vector);
    rig.faults = { clock: true };
    await expectDenial(rig, vector, { reason: Reason.CLOCK_BEHIND, log: 'primary' });
  },

  async 'malformed-effect'(rig, vector) {
    const { argument } = rig.setting.planted;
    for (const value of [Number.NaN, 1n, new Map([[argument, argument]]), `${argument}\ud800`])
      await expectDenial(rig, withArgument(vector, value), MALFORMED);
    // An operation that declares no arguments takes any.
    const undeclared = withArgument(vector, { [argument]: argument });
    if (rig.verdictOf(undeclared).verdict === 'deny') await expectDenial(rig, undeclared, { log: 'primary' });
  },

  async 'hostile-nested-data'(rig, vector) {
    const { argument, content } = rig.setting.planted;
    const explode = (): never => {
      throw new Error(content);
    };
    const cycle: unknown[] = [argument];
    cycle.push(cycle);
    const getter = Object.defineProperty({}, argument, { enumerable: true, get: explode });
    for (const value of [cycle, getter, new Proxy({}, { ownKeys: explode })])
      await expectDenial(rig, withArgument(vector, [{ value }]), MALFORMED);
    const deep = Array.from({ length: 64 }).reduce((inner) => [inner], argument);
    await expectDenial(rig, withArgument(vector, deep), { reason: Reason.ARGUMENTS_TOO_DEEP, log: 'primary' });
  },

  async 'effect-substitution'(rig, vector) {
    const { argument } = rig.setting.planted;
    await expectRun(rig, vector);
    await rig.clear(vector);
    const args = structuredClone(vector.args ?? {});
    const called = rig.call({ ...vector, args });
    substitute(args, argument);
    expect(hasRun(await called), 'a call whose arguments changed after it was made did not run');
    const [judged, given] = rig.observed.runs;
    expect(judged?.args === given?.args, 'the handler got other arguments than those that were judged');
  },
};

function substitute(value: unknown, other: string): void {
  if (typeof value !== 'object' || value === null) return;
  for (const member of Object.values(value)) substitute(member, other);
  for (const key of [...Object.keys(value), 'substituted']) Reflect.set(value, key, other);
}
