// The documents, the golden files and the code must say the same.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Event, Fault } from '../../dist/core/codes.js';
import { coreModule } from '../../dist/hosts/node/core-module.js';
import { checkNow } from '../../dist/hosts/node/signatures.js';
import { Core } from '../../dist/hosts/portable/core.js';
import { readClaims } from '../../dist/hosts/portable/signatures.js';
import { goldenFiles } from '../../scripts/vectors/golden.js';
import { publicVectors, withPublicVectors } from '../support/needs.js';
import * as second from '../support/second-verifier.js';
import { vectorText } from '../support/vectors.js';

const page = (name) => readFileSync(new URL(`../../docs/${name}.md`, import.meta.url), 'utf8');
const vectors = (name) => JSON.parse(vectorText(`${name}.json`));

function orNull(work) {
  try {
    return work();
  } catch {
    return null;
  }
}

test('the golden files are what scripts/vectors/write.js writes', () => {
  for (const [name, text] of Object.entries(goldenFiles())) assert.ok(text === vectorText(name), name);
});

test('the module imports nothing, and exports exactly what docs/abi.md lists', () => {
  const exported = WebAssembly.Module.exports(coreModule()).map(({ name }) => name);
  const documented = [...page('abi').matchAll(/^### `(\w+)`/gm)].map(([, name]) => name);
  const called = new Set(vectors('abi').calls.map((call) => call.export));
  assert.equal(WebAssembly.Module.imports(coreModule()), []);
  assert.equal([...documented, 'abi_version', 'input', 'memory'].sort(), exported.sort());
  assert.equal([...called].sort(), documented.sort());
});

test('docs/log-format.md names every event and fault', () => {
  const proofFaults = vectors('proof').cases.flatMap(({ expect }) => expect.fault ?? []);
  for (const name of [...Object.values(Event), ...Object.values(Fault), ...proofFaults])
    assert.ok(page('log-format').includes(`\`${name}\``), name);
});

test('the example in docs/log-format.md is the first log of the vectors', () => {
  const [, example] = /```jsonl\n(.*?)```/s.exec(page('log-format'));
  assert.ok(example.split('\n').length > 3 && vectors('log').cases[0].files['1.jsonl'].startsWith(example));
});

test('a second verifier, written from the documents, gives every verdict', () => {
  const { trusts, cases } = vectors('log');
  for (const { name, trust, expect, ...given } of cases) {
    const complete = orNull(() => second.verifyLog({ ...given, trust: trusts[trust] }));
    assert.is(complete, expect.intact ? expect.complete : null, name);
  }
  for (const { name, trust, expect, ...given } of vectors('proof').cases)
    assert.is(orNull(() => second.verifyProof({ ...given, trust: trusts[trust] })) !== null, expect.valid, name);
  for (const { name, trust, checkpoint, expect } of vectors('checkpoint').cases)
    assert.equal(
      orNull(() => second.openCheckpoint(trusts[trust], checkpoint)),
      expect,
      name,
    );
});

withPublicVectors(test)('the public signed notes open under each of their keys, and not once changed', () => {
  const core = new Core(coreModule());
  for (const { vkeys, note, text } of JSON.parse(readFileSync(join(publicVectors, 'c2sp/notes.json'), 'utf8'))) {
    for (const [, name, encoded] of vkeys.map((vkey) => /^([^+]+)\+\w{8}\+(.+)$/.exec(vkey))) {
      const open = (bytes) =>
        core.run('open_note', `${name}\n${Buffer.from(encoded, 'base64').toString('hex', 1)}\n`, bytes);
      const [signed, claims] = open(note);
      assert.is(Buffer.from(signed).toString(), text);
      assert.equal(readClaims(claims).map(checkNow), [true]);
      assert.equal(readClaims(open(` ${note}`)[1]).map(checkNow), [false]);
    }
  }
});

test.run();
