import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { nodePlatform } from '../../dist/hosts/node/platform.js';
import { checkNow } from '../../dist/hosts/node/signatures.js';
import { openCheckpoint } from '../../dist/hosts/portable/checkpoint.js';
import { checkProof, makeProof } from '../../dist/hosts/portable/proof.js';
import { scanFile } from '../../dist/hosts/portable/scan.js';
import { checkLog, openTrust } from '../../dist/hosts/portable/verify-log.js';
import { ALLOW, DENY, LogWriter, textOf, trustFile } from '../../scripts/vectors/log-writer.js';
import { seeded } from '../support/random.js';
import { brief } from '../support/run-vectors.js';
import { vectorText } from '../support/vectors.js';

/** The same honest signatures come up thousands of times here. */
const checked = new Map();
function check(claim) {
  const key = Buffer.concat([claim.key, claim.signature, claim.message]).toString('latin1');
  if (!checked.has(key)) checked.set(key, checkNow(claim));
  return checked.get(key);
}

const file = trustFile();
const platform = { module: nodePlatform().module, check };
const trust = await openTrust(platform, { trust: file });
const log = new LogWriter(file).commit([ALLOW]).roll().commit([DENY, ALLOW]).commit([DENY]);
const bytes = Buffer.from(textOf(log.lines));
const verify = (content, options) => checkLog(trust, { files: { log: content }, ...options });

/** Both kinds of check must catch it, with no known head to help, and in the same place. */
async function faultOf(content, what, known) {
  const verdict = brief(await verify(content, { known }));
  assert.not.ok(verdict.intact, what);
  assert.equal(brief(await verify(content, { known, quick: true })), verdict, what);
  return verdict.fault;
}

test('every byte that is changed, dropped or doubled is caught, at its line or within its commit', async () => {
  assert.ok((await verify(bytes, { known: [log.head] })).complete);
  const random = seeded(1);
  for (let at = 0, line = 1; at < bytes.length; line += bytes[at++] === 0x0a) {
    const around = (...middle) => Buffer.concat([bytes.subarray(0, at), Buffer.from(middle), bytes.subarray(at + 1)]);
    const other = random.pick([around(), around(bytes[at], bytes[at]), around(bytes[at] ^ (1 + random.below(255)))]);
    for (const changed of [around(bytes[at] ^ 1), other]) {
      const fault = await faultOf(changed, `byte ${at}`);
      assert.ok(fault.line >= line - 2 && fault.line <= line + 3, `byte ${at} of line ${line}, found at ${fault.line}`);
    }
  }
});

test('every line that is dropped, repeated or swapped is caught', async () => {
  const { lines } = log;
  for (const [from, line] of lines.entries()) {
    await faultOf(textOf(lines.toSpliced(from, 1)), `dropped ${from}`);
    for (let to = 0; to <= lines.length; to++)
      await faultOf(textOf(lines.toSpliced(to, 0, line)), `${from} again at ${to}`);
    for (let to = 0; to < from; to++)
      await faultOf(textOf(lines.with(from, lines[to]).with(to, line)), `swapped ${from} and ${to}`);
  }
});

test('no shorter log is complete', async () => {
  for (let length = 0; length < bytes.length; length++) {
    assert.not.ok((await verify(bytes.subarray(0, length), { known: [log.head] })).intact, `${length}`);
    assert.not.ok((await verify(bytes.subarray(0, length))).complete);
  }
});

test('UTF-16 and pretty-printing are format errors, and an edit is tampering', async () => {
  const pretty = textOf(log.lines.map((line) => JSON.stringify(JSON.parse(line), null, 2)));
  const kindOf = async (content) => (await verify(content)).fault.kind;
  assert.is((await verify(Buffer.from(`\ufeff${bytes}`, 'utf16le'))).fault.code, 'LOG-BYTE-ORDER-MARK');
  assert.is(await kindOf(pretty), 'format');
  assert.is(await kindOf(String(bytes).replace('"bot"', '"eve"')), 'tampering');
});

const padded = (length) => ({ event: 'revoke', detail: { pad: 'x'.repeat(length) } });

test('a line may have 256 KiB, and not a byte more', async () => {
  const logOf = (length) => new LogWriter(file).commit([padded(length)]);
  const room = 256 * 1024 - logOf(0).lines[1].length;
  assert.ok((await verify(textOf(logOf(room).lines))).intact);
  assert.is((await faultOf(textOf(logOf(room + 1).lines))).code, 'LOG-OVER-LIMIT');
});

test('a commit may have 8 MiB before its seal, and not a byte more', async () => {
  const logOf = (length) => new LogWriter(file).commit([...Array(32).fill(padded(255 * 1024)), padded(length)]).lines;
  const room = 8 * 1024 * 1024 - textOf(logOf(0).slice(0, -1)).length;
  assert.ok((await verify(textOf(logOf(room)))).intact);
  assert.is((await verify(textOf(logOf(room + 1)))).fault.code, 'LOG-OVER-LIMIT');
});

test('an endless line is refused without reading on', async () => {
  let chunks = 0;
  function* endless() {
    for (; ; chunks++) yield Buffer.alloc(1 << 20, '{"@');
  }
  assert.is((await verify(endless())).fault.code, 'LOG-OVER-LIMIT');
  assert.ok(chunks <= 9);
});

test('a file may have 1,024 unconnected parts, and not one more', async () => {
  const part = textOf(log.segments[0]);
  assert.is((await verify(part.repeat(1024))).fault.code, 'LOG-SEGMENT-REPEATED');
  assert.is((await verify(part.repeat(1025)).catch((error) => error)).code, 'LOG-OVER-LIMIT');
});

test('however it is cut into chunks, a reader gets exactly the commits before a fault', async () => {
  const long = new LogWriter(file);
  for (let commit = 0; commit < 24; commit++) long.commit([padded(60_000), DENY]);
  const random = seeded(2);
  for (let round = 0; round < 12; round++) {
    const good = 1 + random.below(23);
    const index = 3 * good + 3;
    const { '@seal': signature } = JSON.parse(long.lines[index]);
    const forged = long.lines[index].replace(signature, JSON.parse(long.lines[3])['@seal']);
    const content = Buffer.from(textOf(long.lines.with(index, forged)));
    const size = 1 + random.below(400_000);
    const chunks = Array.from({ length: Math.ceil(content.length / size) }, (_, at) =>
      content.subarray(at * size, (at + 1) * size),
    );
    let read = '';
    const onVerified = (lines) => {
      read += Buffer.from(lines);
    };
    const { fault } = await scanFile(trust, 'log', chunks, { quick: round % 2 === 0, onVerified });
    assert.equal([fault.code, fault.line], ['LOG-SIGNATURE', index + 1]);
    assert.ok(read === textOf(long.lines.slice(0, 3 * good + 1)));
  }
});

test('the proof of every receipt is the one that the tree defines', async () => {
  const grown = new LogWriter(file);
  for (let count = 1; count <= 8; count++) (count % 3 === 0 ? grown.roll() : grown).commit(Array(count).fill(DENY));
  for (let seq = 0; seq < grown.head.size; seq++)
    assert.equal(JSON.parse(await makeProof(trust, Buffer.from(textOf(grown.lines)), seq)), grown.proof(seq));
  assert.is((await makeProof(trust, bytes, 4).catch((error) => error)).code, 'RECEIPT-MISSING');
});

function mutated(random, text) {
  const content = [...Buffer.from(text)];
  const pieces = ['\n', '\n\n', '"', '{', '}', '[]', '\\', '0', '-1', '9'.repeat(20), 'null', ',', ' ', '='];
  for (let edits = 1 + random.below(3); edits > 0; edits--) {
    const from = random.below(content.length);
    const insert = random.pick([Buffer.from(random.pick(pieces)), random.bytes(2), content.slice(from, from + 80), []]);
    content.splice(random.below(content.length), random.pick([0, 1, 2, 70, 700]), ...insert);
  }
  return Buffer.from(content);
}

test('mutated logs, proofs, checkpoints and trust files get an answer, and never trap the core', async () => {
  const random = seeded(3);
  const casesOf = (name) => JSON.parse(vectorText(name)).cases;
  const logs = casesOf('log.json')
    .flatMap(({ files }) => Object.values(files))
    .filter(Boolean);
  const proofs = casesOf('proof.json').map(({ proof }) => proof);
  const refusedWith = (code) => (error) => assert.is(error.code, code);
  for (let round = 0; round < 2000; round++) {
    assert.not.ok((await verify(mutated(random, random.pick(logs)))).complete);
    assert.type((await checkProof(trust, mutated(random, random.pick(proofs)))).valid, 'boolean');
    await openCheckpoint(trust, mutated(random, log.checkpoint({ size: 1 }))).then(
      (head) => assert.equal(head, { store: log.store, size: 1, root: log.root(1) }),
      refusedWith('CHECKPOINT-INVALID'),
    );
    if (round % 10 === 0)
      await openTrust(platform, { trust: mutated(random, JSON.stringify(file)) }).catch(refusedWith('TRUST-INVALID'));
  }
});

test.run();
