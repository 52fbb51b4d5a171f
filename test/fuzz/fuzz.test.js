import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Core } from '../../dist/hosts/portable/core.js';
import { checkProof } from '../../dist/hosts/portable/proof.js';
import { checkLog, openTrust } from '../../dist/hosts/portable/verify-log.js';
import { DENY, LogWriter, PRIMARY, trustFile, ZERO } from '../../scripts/vectors/log-writer.js';
import { calls, inputOf } from './abi.js';
import { platform } from './platform.js';

test('a short run of each target finds no fault, and gets some inputs accepted and some refused', () => {
  const run = fileURLToPath(new URL('run.js', import.meta.url));
  const { status, stdout, stderr } = spawnSync(process.execPath, [run, '--rounds', '100'], { encoding: 'utf8' });
  assert.is(status, 0, stdout + stderr);
  assert.match(stdout, /^(\w+: [1-9]\d* accepted, [1-9]\d* refused, 0 faults\n)+$/);
});

test('the calls that are mutated cover every export', () => {
  const exported = WebAssembly.Module.exports(platform.module).map(({ name }) => name);
  const left = exported.filter((name) => !calls.some((call) => call.name === name));
  assert.equal(left.sort(), ['abi_version', 'input', 'memory']);
});

test("a host's odd reason or digest is refused, and never written into a receipt", () => {
  const core = new Core(platform.module);
  core.load('load_release', inputOf('load_release'));
  const [context] = String(inputOf('commit')).split('\n');
  const commit = (more) =>
    core.run('commit', `${context}\n${JSON.stringify({ agent: 'bot', operation: 'pay', ...more })}\n{"amount":1}`);
  assert.ok(commit({ withheld: 'A-REASON', original: ZERO }));
  for (const more of [{ withheld: 'a","b":"c' }, { fault: 'a\nb' }, { withheld: 'A-REASON', original: 'abc' }]) {
    assert.throws(
      () => commit(more),
      ({ code }) => code === 'RCT-RECEIPT-INVALID',
    );
  }
});

test('a sealed prune or recovery exit that cannot be read is a fault at its line, and not an error', async () => {
  const file = trustFile();
  const trust = await openTrust(platform, { trust: file });
  const detail = { store: PRIMARY, firstKept: 1, authorization: 0, seal: ZERO };
  const prune = (more) => () => ({ event: 'prune', detail: { ...detail, ...more } });
  const exit = (more) => (log) => log.exit('admin', 'crash', more);
  const faultOf = async (draftFor) => {
    const log = new LogWriter(file).commit([DENY]);
    const { fault } = await checkLog(trust, { files: log.commit([draftFor(log)]).files });
    assert.is((await checkProof(trust, JSON.stringify(log.proof(1)))).valid, !fault);
    return fault && `${fault.code} ${fault.line}`;
  };
  assert.equal([await faultOf(prune()), await faultOf(exit())], [null, null]);
  const unreadable = [
    ...Object.keys(detail).map((name) => prune({ [name]: [] })),
    ...[{ lost: 1 }, { lost: [{}] }].flatMap((more) => [prune(more), exit(more)]),
    exit({ fallback: {} }),
    (log) => exit({ primary: { ...log.head, more: 1 } })(log),
    (log) => exit({ fallback: { ...log.head, more: 1 } })(log),
    (log) => exit({ lost: [{ ...log.head, more: 1 }] })(log),
  ];
  for (const draftFor of unreadable) assert.is(await faultOf(draftFor), 'LOG-LINE-MALFORMED 4');
});

test.run();
