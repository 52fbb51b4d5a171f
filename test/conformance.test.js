import { channel } from 'node:diagnostics_channel';
import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { runConformance } from '../dist/hosts/node/conformance/index.js';
import { freshFolder, POLICY, Project } from './support/project.js';

process.env.TMPDIR = freshFolder();

const CARD = 'card 4000-"0000"-0002';
const PAY = { operation: 'pay', args: { amount: 5, to: 'account-7', note: CARD }, agent: 'bot' };
const READ = { operation: 'read', agent: 'bot' };
const USUAL = { policy: POLICY, vectors: [PAY], markers: [CARD, 'account-7'] };

const unpassed = ({ cases }) => cases.filter(({ status }) => status !== 'passed');

/** The detail of the one scenario's failure. */
async function failure(scenario, options) {
  const { passed, cases } = await runConformance({ ...USUAL, only: [scenario], ...options });
  const { status, detail } = cases.find((each) => each.scenario === scenario);
  assert.equal([passed, status], [false, 'failed'], scenario);
  assert.not.match(detail, CARD);
  return detail;
}

const breaking = (change) => ({ providers: (usual, deployment) => change(usual, deployment) ?? usual });

const replacing = (port, method, make) =>
  breaking((usual, deployment) => {
    usual[port][method] = make(usual[port][method].bind(usual[port]), deployment);
  });

test('the real thing passes, for a call that is allowed and for one that needs approval', async () => {
  const report = await runConformance({
    ...USUAL,
    vectors: [{ ...PAY, args: { ...PAY.args, amount: 2000 } }, READ],
    handlers: { pay: ({ note }) => ({ charged: note }) },
  });
  assert.equal(unpassed(report), []);
  const { cases: _, ...claims } = report;
  assert.equal(claims, {
    '@format': 'forewrit-conformance/1',
    passed: true,
    platform_status: 'unsupported',
    atk_conformant: false,
    counts: { passed: 2 * 16 + 4, failed: 0, 'not-run': 0 },
    stand_ins: ['read'],
    handler_output_searched: false,
  });
  assert.equal(readdirSync(process.env.TMPDIR), []);
});

test('what could not run is listed, and is no pass', async () => {
  const ids = [];
  const providers = async (usual, { id }) => ids.push(id) && usual;
  const report = await runConformance({ ...USUAL, providers, only: ['allow', 'deny', 'process-restart'] });
  const detailOf = (scenario, operation) =>
    report.cases.find((each) => each.scenario === scenario && each.operation === operation).detail;
  assert.equal([report.passed, report.counts], [false, { passed: 2, failed: 0, 'not-run': 34 }]);
  assert.match(detailOf('allow', 'read'), /no vector/);
  assert.match(detailOf('process-restart', null), /module/);
  assert.equal([ids.length, new Set(ids).size], [2, 2]);
});

test('it fails on providers that break a promise', async () => {
  const forgetfulLog = breaking((usual) => ({
    ...usual,
    log: (stream, kind) =>
      Object.assign(usual.log(stream, kind), kind === 'fallback' && { append: async (_, __, bytes) => bytes }),
  }));
  assert.match(await failure('primary-log-failure', forgetfulLog), /receipt is in no log, not in fallback/);
  assert.match(
    await failure(
      'allow',
      replacing('state', 'advance', () => async () => true),
    ),
    /did not take/,
  );
  assert.match(
    await failure(
      'dual-log-failure',
      replacing('latch', 'set', () => async () => {}),
    ),
    /latch is not set/,
  );
  assert.match(
    await failure(
      'latch-set',
      replacing('latch', 'set', () => async () => {}),
    ),
    /handler ran/,
  );
  assert.match(
    await failure(
      'recovery-exit',
      replacing('latch', 'clear', () => async () => {}),
    ),
    /did not recover/,
  );
  assert.match(
    await failure(
      'overrides',
      replacing('nonces', 'claim', () => async () => true),
    ),
    /ran again/,
  );
  assert.match(
    await failure(
      'concurrency',
      replacing('lock', 'acquire', () => () => () => {}),
    ),
    /two gates/,
  );
  assert.match(
    await failure(
      'deny',
      replacing('cases', 'append', () => () => {}),
    ),
    /0 of 1 decisions replay/,
  );
  const module = new URL('./support/conformance-volatile.js', import.meta.url);
  assert.match(await failure('process-restart', { module }), /no protected state/);
});

test('it finds a secret in a file, a store, a channel and a stream', async () => {
  const tracing = replacing('cases', 'append', (append, { dir }) => (...args) => {
    appendFileSync(join(dir, 'trace'), Buffer.from(args[3]).toString('base64'));
    return append(...args);
  });
  assert.is(await failure('allow', tracing), 'markers[1] is in the file trace');
  const keepingOpaque = replacing(
    'cases',
    'append',
    (append) => (store, segment, time, lines) =>
      append(store, segment, time, Buffer.concat([lines, Buffer.from(`${JSON.stringify(CARD)}\n`)])),
  );
  assert.is(await failure('allow', keepingOpaque), 'markers[0] is in the cases');
  const publishing = { pay: (args) => channel('forewrit:decision').publish(args) };
  assert.match(await failure('allow', { handlers: publishing }), /markers\[0\] is in the channel/);
  const module = new URL('./support/conformance-leaky.js', import.meta.url);
  assert.is(await failure('process-restart', { module }), "markers[0] is in the child process's stderr");
});

test('it fails on a handler that throws, and on a vector that the policy denies', async () => {
  const throwing = { pay: ({ note }) => Promise.reject(new Error(note)) };
  assert.is(await failure('allow', { handlers: throwing }), 'the handler threw');
  assert.match(await failure('latch-set', { vectors: [{ ...PAY, agent: 'other' }] }), /not permitted.*LEASE-MISSING/);
});

test("a policy's own handler modules run, in the child process too", async () => {
  const project = new Project();
  project.write('forewrit.yaml', POLICY.replace('capability: write', 'capability: execute\n    handler: pay.js'));
  project.write('pay.js', 'export default ({ note }) => console.log(note);');
  const detail = await failure('process-restart', { dir: project.dir, policy: undefined });
  assert.is(detail, "markers[0] is in the child process's stdout");
});

test('its limits hold exactly', async () => {
  const attempt = (options) =>
    runConformance({ ...USUAL, only: [], ...options }).then(
      ({ cases }) => cases.length,
      ({ message }) => message,
    );
  const markers = Array(64).fill('m'.repeat(4096));
  assert.is(await attempt({ vectors: [...Array(63).fill(PAY), READ], markers }), 1024 + 4);
  assert.match(await attempt({ vectors: Array(65).fill(PAY) }), /limit of 64/);
  assert.match(await attempt({ markers: [...markers, CARD] }), /at most 64/);
  assert.match(await attempt({ markers: ['é'.repeat(2049)] }), /4,096 bytes/);
  assert.match(await attempt({ only: ['alow'] }), /Did you mean allow/);
  assert.match(await attempt({ vectors: [{ ...PAY, operation: 'other' }] }), /no operation "other"/);
});

test.run();
