// Every combination of findings, against the table in docs/recovery.md.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Cause } from '../../dist/core/codes.js';
import { coreModule } from '../../dist/hosts/node/core-module.js';
import { Core } from '../../dist/hosts/portable/core.js';
import { planRecovery } from '../../dist/hosts/portable/recovery-plan.js';

const core = new Core(coreModule());

function* combinations([first, ...rest]) {
  if (!first) return yield {};
  for (const others of combinations(rest)) for (const value of first[1]) yield { [first[0]]: value, ...others };
}

const all = (choices) => combinations(Object.entries(choices));

const sequencesUpTo = (length) =>
  length === 0
    ? [[]]
    : [
        [],
        ...sequencesUpTo(length - 1).flatMap((rest) => [
          ['ordinary', ...rest],
          ['exit', ...rest],
        ]),
      ];

const logsWith = (commits) => [
  ...all({ position: ['reaches', 'behind', 'faulty'], commits, tornBytes: [0, 7], overrun: [false, true] }),
];

/** The verifier lets no exit into a fallback log, so its commits are all ordinary. */
const FINDINGS = {
  stateMissing: [false, true],
  latched: [null, ...Object.values(Cause)],
  floorMismatch: [false, true],
  exit: ['settled', 'authorized', 'none'],
  primary: logsWith(sequencesUpTo(3)),
  fallback: logsWith([[], ['ordinary'], ['ordinary', 'ordinary']]).filter(
    ({ position, commits, tornBytes }) => position === 'reaches' || commits.length + tornBytes === 0,
  ),
};

function factsOf({ stateMissing, latched, floorMismatch, exit, primary, fallback }) {
  const logs = [primary, fallback];
  const lostState = stateMissing || latched === 'state-missing';
  const [faulty, behind] = ['faulty', 'behind'].map((position) => logs.some((log) => log.position === position));
  const overrun = logs.some((log) => log.overrun);
  const whole = !lostState && !faulty && !behind && !overrun;
  const oneCrash = /^(ordinary,)?(exit,)*$/.test(primary.commits.map((commit) => `${commit},`).join(''));
  const sound = whole && oneCrash && !floorMismatch;
  const agree = logs.every((log) => log.commits.length === 0 && log.tornBytes === 0);
  return { lostState, faulty, behind, overrun, whole, oneCrash, sound, agree, latched, exit, floorMismatch };
}

const row = (when, action, cause, attended) => ({ when, action, cause, attended });
const onlyClearIsLeft = (found) => found.agree && found.exit === 'authorized';

/** No row depends on those before it. */
const ROWS = [
  row((found) => found.lostState, 'new-stream', 'state-missing', true),
  row(
    (found) => !found.lostState && (found.faulty || (found.overrun && !found.behind)),
    'new-stream',
    'integrity',
    true,
  ),
  row((found) => !found.lostState && !found.faulty && found.behind, 'new-stream', 'log-behind', true),
  row((found) => found.whole && !found.oneCrash, 'adopt', 'log-ahead', true),
  row((found) => found.whole && found.oneCrash && found.floorMismatch, 'adopt', 'floor-mismatch', true),
  row((found) => found.sound && onlyClearIsLeft(found), 'clear', undefined, false),
  ...['integrity', 'log-behind', 'log-ahead', 'floor-mismatch', 'clock', 'outage', 'crash'].map((cause) =>
    row(
      (found) => found.sound && !onlyClearIsLeft(found) && found.latched === cause,
      'adopt',
      cause,
      !/outage|crash/.test(cause),
    ),
  ),
  row((found) => found.sound && !found.latched && !found.agree, 'adopt', 'crash', false),
  row((found) => found.sound && !found.latched && found.agree && found.exit === 'none', 'adopt', 'outage', false),
  row((found) => found.sound && !found.latched && found.agree && found.exit === 'settled', 'none', undefined, false),
];

test('each combination of findings is in exactly one row, and the core gives that row', () => {
  const used = new Set();
  for (const findings of all(FINDINGS)) {
    const facts = factsOf(findings);
    const [expected, another] = ROWS.filter(({ when }) => when(facts));
    const plan = planRecovery(core, findings);
    const agrees = !another && ['action', 'cause', 'attended'].every((field) => plan[field] === expected?.[field]);
    if (!agrees) assert.unreachable(`${JSON.stringify(findings)} gave ${JSON.stringify(plan)}`);
    used.add(expected);
  }
  assert.is(used.size, ROWS.length);
});

const AT_TAIL = { position: 'reaches', commits: [], tornBytes: 0, overrun: false };
const WELL = { latched: null, floorMismatch: false, exit: 'settled', primary: AT_TAIL, fallback: AT_TAIL };

test('a cause that this version does not know needs a person', () => {
  assert.is(planRecovery(core, { ...WELL, latched: 'newer-cause' }).attended, true);
});

test('findings that are not well formed are refused', () => {
  const primaries = [null, { ...AT_TAIL, position: 'near' }, { ...AT_TAIL, tornBytes: -1 }, { ...AT_TAIL, commits: 1 }];
  for (const change of [{ exit: 'maybe' }, { latched: 1 }, ...primaries.map((primary) => ({ primary }))])
    assert.throws(
      () => planRecovery(core, { ...WELL, ...change }),
      ({ code }) => code === 'INPUT-INVALID',
      JSON.stringify(change),
    );
});

test.run();
