// What must stay true of the record across recoveries, restores and wrong clocks.
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { BOT, freshFolder, POLICY, Project } from '../support/project.js';

const DAY = 86_400_000;
const SMALL = { amount: 1, to: 'a' };
const LARGE = { amount: 2000, to: 'a' };

/** Gives the function that puts the folder back as it is now. */
function snapshot(folder) {
  const copy = freshFolder();
  cpSync(folder, copy, { recursive: true });
  return () => {
    rmSync(folder, { recursive: true });
    cpSync(copy, folder, { recursive: true });
  };
}

async function callOnce(project, args, options) {
  const gate = await project.open(options);
  return gate.call('pay', args, BOT).finally(() => gate.close());
}

for (const how of ['two commits behind', 'one commit behind, which looks like a crash']) {
  test(`a spent approval stays spent when protected state is put back ${how}`, async () => {
    const project = Project.create();
    project.must('approve', (await callOnce(project, LARGE)).requestId, '--yes');
    const restoreState = snapshot(project.stateFolder);
    const pay = () => snapshot(project.path('.forewrit/log'));
    const { value: dropOutcome } = await callOnce(project, LARGE, { handlers: { pay } });
    restoreState();
    if (how.startsWith('one')) dropOutcome();
    else project.must('recover', '--yes');
    assert.is((await callOnce(project, LARGE)).reason, 'RULE-OVERRIDE-INVALID');
  });
}

test('a fallback log that an exit names cannot be left out or cut short unseen', async () => {
  const project = Project.create(POLICY, '--attended');
  writeFileSync(project.files()[0], '{"torn', { flag: 'a' });
  for (let call = 0; call < 2; call++) assert.is((await callOnce(project, SMALL)).receipt.log, 'fallback');
  project.must('recover', '--yes');
  project.must('checkpoint', '--out', 'kept');
  const verify = (...folders) =>
    project.cli('verify', ...folders, '--trust', '.forewrit/trust.json', '--checkpoint', 'kept').status;
  assert.equal([verify('.forewrit/log', '.forewrit/fallback'), verify('.forewrit/log')], [0, 3]);
  const [fallback] = project.files('fallback');
  writeFileSync(fallback, readFileSync(fallback, 'utf8').replace(/(.*\n){2}$/, ''));
  assert.is(verify('.forewrit/log', '.forewrit/fallback'), 1);
});

test('a gap counts the receipts that are really there, and is not taken for a prune', async () => {
  const project = Project.create(`${POLICY}log: { segment: 1KiB }\n`);
  for (let call = 0; call < 4; call++) await callOnce(project, SMALL);
  rmSync(project.files().at(-1));
  project.must('recover', '--yes', '--accept-loss');
  const counts = () => {
    const { gaps, stores } = project.cli('verify', '--json').json;
    return [gaps[0].found, stores[0].pruned];
  };
  const [found] = counts();
  rmSync(project.files()[0]);
  assert.equal(counts(), [found - 1, 0]);
});

test('a clock that jumps past the authority neither invents the expiry of a lease nor silences it', async () => {
  const project = Project.create();
  const expiredLeases = async (days) => {
    await callOnce(project, SMALL, { clock: { now: () => Date.now() + days * DAY } });
    return project.receipts().flatMap(({ event, lease }) => (event === 'expiry' && lease ? [lease] : []));
  };
  assert.equal([await expiredLeases(400), await expiredLeases(0), await expiredLeases(91)], [[], [], ['support']]);
});

test('an attended exit carries a revocation, so no call runs between the two', async () => {
  const project = Project.create();
  rmSync(`${project.stateFolder}/latch`);
  assert.match(project.cli('revoke', 'lease', 'support').stderr, 'forewrit recover');
  project.must('revoke', 'lease', 'support', '--out', 'release.json');
  project.must('recover', '--yes', '--release', 'release.json');
  assert.equal(
    project
      .lines()
      .slice(-4)
      .map(({ event }) => event),
    ['recovery-exit', 'activate', 'revoke', undefined],
  );
  assert.is((await callOnce(project, SMALL)).reason, 'PDP-LEASE-REVOKED');
});

test('--clock does not stand in for a graver cause', () => {
  const project = Project.create();
  rmSync(`${project.stateFolder}/latch`);
  assert.match(project.cli('recover', '--clock', '--yes').stderr, 'another fault');
});

test.run();
