// Every export, on changes to its calls in vectors/abi.json.
import { deepEqual } from 'node:assert/strict';
import { Core } from '../../dist/hosts/portable/core.js';
import { vectorText } from '../support/vectors.js';
import { mutateLines } from './mutate.js';
import { platform, unlessRefused } from './platform.js';

export const calls = JSON.parse(vectorText('abi.json')).calls.map(({ export: name, input }) => ({
  name,
  input: input.hex ? Buffer.from(input.hex, 'hex') : Buffer.from(input),
}));
export const inputOf = (wanted) => calls.findLast(({ name }) => name === wanted).input;

const loaded = new Core(platform.module);
loaded.load('load_release', inputOf('load_release'));

/** The core does not clear its memory, so an answer that depends on what was there has read out of bounds. */
export async function runTwice(random, coreOf, name, input) {
  const answers = [];
  for (const litter of [0, random.pick([0x22, 0x30, 0x0a, 0x7d, 0xff])]) {
    const core = coreOf();
    await unlessRefused(/./, () => core.run('canonicalize', '!', Buffer.alloc(4 * input.length + 65_536, litter)));
    answers.push(await unlessRefused(/^[\w-]+$/, () => core.run(name, input).map((section) => Buffer.from(section))));
  }
  deepEqual(answers[0], answers[1], `${name} of ${input.toString('hex')}`);
  return answers[0];
}

export async function abi(random) {
  const { name, input: own } = random.pick(calls);
  let input = random.chance(0.05) ? random.pick(calls).input : own;
  for (let edits = 1 + random.below(2); edits > 0; edits--) input = mutateLines(random, input);
  const coreOf = () => (name.startsWith('load_') ? new Core(platform.module) : loaded);
  const answer = await runTwice(random, coreOf, name, input).catch((cause) => {
    throw new Error(`${name} of ${JSON.stringify(input.toString('latin1'))}`, { cause });
  });
  return answer !== undefined;
}
