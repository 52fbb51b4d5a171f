import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withHistory } from '../dist/hosts/node/replaying/history.js';
import { replayHistory } from '../dist/hosts/node/replaying/replay-history.js';
import { Replay } from '../dist/hosts/portable/replay-log.js';
import { BOT, POLICY, Project } from './support/project.js';

/** Enough log for a second thread to start. */
const LOG_BYTES = 33 << 20;
const LIMIT = 3;

const project = Project.create(`${POLICY}log: { segment: 2MiB }\n`);
const segments = () => project.files('log').filter((file) => file.endsWith('.jsonl'));
const edit = (file, from, to) => writeFileSync(file, readFileSync(file, 'utf8').replace(from, to));

async function sameOnEveryCore() {
  const { dir } = project;
  const [shared, alone] = await Promise.all([
    withHistory(dir, undefined, (history) => replayHistory(history, { dir }, { limit: LIMIT })),
    withHistory(dir, undefined, ({ trust, source }) => new Replay(trust, source, { limit: LIMIT }).run()),
  ]);
  assert.equal(shared, alone);
  return shared;
}

test('replay on every core reports what one thread does: counts, the first failures, and nothing past a fault', async () => {
  const gate = await project.open();
  let calls = 0;
  while (segments().reduce((sum, file) => sum + statSync(file).size, 0) < LOG_BYTES) {
    await Promise.all(Array.from({ length: 1024 }, () => gate.call('pay', { amount: 1, to: `n${calls++}` }, BOT)));
  }
  await gate.close();
  const cases = project.files('cases').filter((file) => statSync(file).size > 0);
  for (const file of cases) edit(file, '"amount":1,', '"amount":2,');

  const whole = await sameOnEveryCore();
  assert.equal([whole.fault, whole.altered, whole.same], [null, cases.length, calls - cases.length]);
  assert.is(whole.failures.length, LIMIT);

  edit(segments().sort().at(-4), '"operation":"pay"', '"operation":"pax"');
  const cut = await sameOnEveryCore();
  assert.ok(cut.fault);
  assert.ok(cut.decisions > 0 && cut.decisions < calls);
});

test.run();
