// Durable calls through the public API with default settings, against what a team would write itself.
import { Project } from '../support/project.js';
import { bareCommit } from './bare-commit.js';
import { rateOf, sideBySide } from './measure.js';
import { benchGate, plainLog } from './workload.js';

export async function run() {
  const plain = plainLog();
  const gate = await benchGate(Project.create());
  const brief = await benchGate(Project.create(), (n) => ({ amount: n % 1000, to: `acct-${n}` }));
  const floor = bareCommit();
  await rateOf(gate.call, 1000, 256);
  await rateOf(gate.call, 1500);
  const [yardstick, shared, single, small, bare] = await sideBySide(
    7,
    () => rateOf(plain.call, 600),
    () => rateOf(gate.call, 1000, 256),
    () => rateOf(gate.call, 1000),
    () => rateOf(brief.call, 1000, 256),
    () => rateOf(floor, 1000),
  );
  plain.close();
  await Promise.all([gate.close(), brief.close()]);
  const row = (work, ours, target) => ({ work, ours, yardstick, unit: 'calls/s', ratio: ours / yardstick, target });
  return [
    row('Durable calls, 256 in flight, against plain', shared, 10),
    row('The same, with 30 bytes of arguments on our side', small),
    row('Durable calls, one at a time, against plain', single, 0.33),
    row("Only a commit's system calls, signature and check", bare),
  ];
}
