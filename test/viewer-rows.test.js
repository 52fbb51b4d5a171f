// The viewer's columns, joins, filters and CSV, held to what JSON.parse reads in the same log.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { bucketRows } from '../dist/hosts/browser/rows/buckets.js';
import { NAME_FIELDS } from '../dist/hosts/browser/rows/columns.js';
import { csvCell, csvPieces } from '../dist/hosts/browser/rows/csv.js';
import { groupRows, NO_FILTER, select } from '../dist/hosts/browser/rows/filter.js';
import { Ledger } from '../dist/hosts/browser/rows/ledger.js';
import { describeMilestones } from '../dist/hosts/browser/rows/milestones.js';
import { scrollScale } from '../dist/hosts/browser/ui/scroll-scale.js';
import { exportProof } from '../dist/hosts/browser/verify/export-proof.js';
import { readReceipt } from '../dist/hosts/browser/verify/read-receipt.js';
import { scanSource } from '../dist/hosts/browser/verify/scan-source.js';
import { nodePlatform } from '../dist/hosts/node/platform.js';
import { outcomeLine } from '../dist/hosts/portable/authority.js';
import { openTrust } from '../dist/hosts/portable/verify-log.js';
import { BOT, freshFolder, POLICY, Project } from './support/project.js';
import { seeded } from './support/random.js';
import { rejection } from './support/rejection.js';
import { payment, stampedLog } from './support/stamped-log.js';

const sourceOf = (text) => ({ path: 'log.jsonl', size: Buffer.byteLength(text), content: new Blob([text]) });
const leafOf = (line) => createHash('sha256').update('\0').update(line).digest('hex');
const receiptLines = (text) => text.split('\n').filter((line) => line !== '' && !line.startsWith('{"@'));
const textOf = (folder) => readFileSync(join(folder, 'log', readdirSync(join(folder, 'log'))[0]), 'utf8');

async function ledgerOf(trust, ...texts) {
  const files = [];
  for (const source of texts.map(sourceOf)) files.push({ source, ...(await scanSource(trust, source, {})) });
  return Ledger.build(files, async () => {});
}

const random = seeded(5);
const mixed = {};

test.before(async () => {
  const folder = freshFolder();
  const log = await stampedLog(folder);
  const { authority } = log;
  // A detail can hold anything, such as what looks like the rest of a receipt.
  const detail = { '"}': '\\', agent: 'nobody', inner: { time: 1, list: [{}, '},"event":"allow"', 'é\n'] } };
  for (let commit = 0, owed = []; commit < 150; commit++) {
    const outcomes = ['completed', 'failed', 'indeterminate', 'not-run'];
    const notes = owed.filter(() => random.chance(0.9)).map(([id, seq]) => outcomeLine(id, seq, random.pick(outcomes)));
    if (random.chance(0.1))
      notes.push(authority.noteLine({ event: random.pick(['revoke', 'activate', 'expiry']), detail }));
    if (random.chance(0.1)) notes.push(authority.noteLine({ event: 'refused', count: 7, reason: 'PEP-GATE-CLOSED' }));
    const read = { request: { operation: 'read', agent: random.pick(['bot', 'stranger']) }, argsText: '{}' };
    const calls = Array.from({ length: 1 + random.below(30) }, () => random.pick([read, payment(5), payment(9000)]));
    owed = await log.add(notes, calls);
  }
  const text = textOf(folder);
  const lines = receiptLines(text);
  const receipts = lines.map((line) => ({ ...JSON.parse(line), id: leafOf(line) }));
  const outcomes = new Map(receipts.map(({ allow, outcome }) => [allow, outcome]));
  Object.assign(mixed, { authority, text, receipts, outcomes, ledger: await ledgerOf(authority, text) });
});

test('every column holds what the line says', async () => {
  const { ledger, receipts, outcomes, authority, text } = mixed;
  assert.ok(text.length > 1 << 20, 'the log spans steps of the scanner');
  assert.is(ledger.count, receipts.length);
  for (const [row, receipt] of receipts.entries()) {
    for (const field of NAME_FIELDS) assert.is(ledger.name(field, row), receipt[field] ?? '');
    const { seq, store, digest } = ledger.place(row);
    assert.equal([seq, store, digest, ledger.time(row)], [receipt.seq, receipt.store, receipt.id, receipt.time]);
    if (receipt.event === 'allow') assert.is(ledger.outcome(row), outcomes.get(receipt.id) ?? 'unknown');
    if (row % 97 === 0) assert.equal({ ...(await readReceipt(authority, ledger, row)), id: digest }, receipt);
  }
  assert.is(describeMilestones(ledger, authority.trustFile).size, receipts.filter(({ detail }) => detail).length);
});

test('filters and the chart agree with a plain search', () => {
  const { ledger, receipts, outcomes } = mixed;
  const groups = groupRows(ledger);
  const inGroup = {
    all: () => true,
    main: ({ event }) => event !== 'outcome',
    allow: ({ event }) => event === 'allow',
    deny: ({ event }) => event === 'deny' || event === 'refused',
    unknown: ({ event, id }) => event === 'allow' && [undefined, 'indeterminate'].includes(outcomes.get(id)),
    changes: ({ detail }) => detail !== undefined,
  };
  for (let round = 0; round < 100; round++) {
    const [from, to] = [random.pick(receipts).time, random.pick(receipts).time].sort((left, right) => left - right);
    const [group, operation, agent] = [Object.keys(inGroup), ['', 'pay', 'read'], ['', 'bot']].map(random.pick);
    const expected = receipts.filter((receipt) => {
      const call = receipts[receipt.allowSeq ?? receipt.seq];
      const isNamed = (!operation || call.operation === operation) && (!agent || call.agent === agent);
      return isNamed && inGroup[group](receipt) && receipt.time >= from && receipt.time < to;
    });
    const { rows, counts } = select(ledger, groups, { group, operation, agent, from, to });
    assert.equal([...rows], expected.map(({ seq }) => seq).reverse());
    assert.is(counts[group], expected.length);

    const { buckets, step } = bucketRows(ledger, groups, rows, 20);
    assert.ok(buckets.length <= 21);
    for (const { start, counts: drawn } of buckets) {
      const during = expected.filter(({ time }) => time >= start && time < start + step);
      assert.equal(drawn, [during.filter(inGroup.allow).length, 0, during.filter(inGroup.deny).length, 0]);
    }
  }
});

test('a faulty file gives exactly the commits before its fault', async () => {
  const lines = mixed.text.split('\n');
  for (let round = 0; round < 12; round++) {
    const at = 1 + random.below(lines.length - 2);
    const changed = lines.with(
      at,
      lines[at].replace(/[0-9a-f](?=[0-9a-f]{63}")/, (digit) => (digit === '0' ? '1' : '0')),
    );
    const { scanned, rows, excerpt } = await scanSource(mixed.authority, sourceOf(changed.join('\n')), {});
    const sealed = lines.slice(0, at).findLastIndex((line) => line.startsWith('{"@seal"'));
    assert.is(rows.count, receiptLines(lines.slice(0, sealed + 1).join('\n')).length);
    assert.is(excerpt, changed[scanned.fault.line - 1]);
  }
});

test('a line that changes after it was verified is not given out', async () => {
  const { authority, text } = mixed;
  const ledger = await ledgerOf(authority, text);
  const row = mixed.receipts.findIndex(({ agent }) => agent === 'bot');
  ledger.place(row).source.content = new Blob([text.replace('"agent":"bot"', '"agent":"bad"')]);
  assert.is((await rejection(readReceipt(authority, ledger, row))).code, 'FILE-CHANGED');
  assert.match((await rejection(exportProof(authority, ledger, row))).message, 'faulty');
});

test('a dispatch is joined to its result, and one without is unknown', async () => {
  const folder = freshFolder();
  const log = await stampedLog(folder);
  const note = (event, attempt, more) =>
    log.authority.noteLine({ event: `dispatch-${event}`, detail: { attempt }, ...more });
  await log.add([note('intent', 'a'), note('intent', 'b')]);
  await log.add([
    note('result', 'a', { outcome: 'completed', reason: 'done' }),
    note('review', 'b', { reason: 'applied' }),
  ]);
  const ledger = await ledgerOf(log.authority, textOf(folder));
  assert.equal([ledger.outcome(0), ledger.outcome(1)], ['completed', 'unknown']);
  assert.equal(
    [ledger.story(0), ledger.story(3)],
    [
      [0, 2],
      [1, 3],
    ],
  );
  assert.equal([...select(ledger, groupRows(ledger), { ...NO_FILTER, group: 'unknown' }).rows], [1]);
});

test('streams are interleaved by time, and an outcome finds its allow by digest', async () => {
  const folder = freshFolder();
  const log = await stampedLog(folder);
  const streams = ['a', 'b', 'c'].map((digit) => digit.repeat(16));
  const written = [...streams, ...Array.from({ length: 40 }, () => random.pick(streams))];
  const allows = [];
  for (const stream of written) allows.push(...(await log.add([], [payment(5)], stream)));
  // Each stream has an allow with this number.
  await log.add([outcomeLine(...allows[1], 'failed')], [], streams[2]);
  const texts = readdirSync(join(folder, 'log')).map((name) => readFileSync(join(folder, 'log', name), 'utf8'));
  const ledger = await ledgerOf(log.authority, ...texts);
  assert.equal(
    Array.from(ledger.order.subarray(0, -1), (row) => [ledger.place(row).store, ledger.outcome(row)]),
    written.map((stream, at) => [`${stream}/primary`, at === 1 ? 'failed' : 'unknown']),
  );
});

test('segments in any order, or in one file, give one history that can be proved', async () => {
  const project = Project.create(`${POLICY}log: { segment: 1KiB }\n`);
  const gate = await project.open();
  for (let amount = 0; amount < 8; amount++) await gate.call('pay', { amount, to: 'x' }, BOT);
  await gate.close();
  const trust = await openTrust(nodePlatform(), { trust: project.trust });
  const texts = project.files().map((file) => readFileSync(file, 'utf8'));
  const expected = receiptLines(texts.join('')).map(leafOf);
  assert.ok(texts.length > 3);
  for (const given of [texts.toReversed(), [texts.join('')], [texts.toReversed().join('')]]) {
    const ledger = await ledgerOf(trust, ...given);
    assert.equal(
      Array.from(ledger.order, (row) => ledger.place(row).digest),
      expected,
    );
    assert.is(select(ledger, groupRows(ledger), NO_FILTER).counts.unknown, 0);
    for (const row of ledger.order) {
      assert.is(JSON.parse(await exportProof(trust, ledger, row)).receipt.seq, ledger.place(row).seq);
    }
  }
});

test('CSV lists the rows oldest first, and a spreadsheet takes each cell as text', () => {
  const { ledger, receipts } = mixed;
  const { rows } = select(ledger, groupRows(ledger), { ...NO_FILTER, group: 'all' });
  const [heading, ...lines] = [...csvPieces(ledger, rows)].join('').trimEnd().split('\r\n');
  assert.is(heading, 'time,store,seq,event,operation,agent,reason,outcome,lease,approver,request,receipt');
  const cells = lines.map((line) => line.split(','));
  assert.equal(
    cells.map(([time, , seq, event, ...rest]) => [Date.parse(time), Number(seq), event, rest.at(-1)]),
    receipts.map(({ time, seq, event, id }) => [time, seq, event, id]),
  );
  for (const text of ['=1+1', '+a', '-a', '@a', ' =1', '1e5', '007', '1-2', '3/4', '12:30', 'TRUE']) {
    assert.is(csvCell(text), `'${text}`);
  }
  assert.equal(['a,b', 'a"b', 'a\nb', 'pay.out', 'e', ''].map(csvCell), [
    '"a,b"',
    '"a""b"',
    '"a\nb"',
    'pay.out',
    'e',
    '',
  ]);
});

test('the scroll bar of a list of any height reaches its end', () => {
  for (const listHeight of [100, 600, 8_000_000, 8_000_001, 34_000_000, 3_400_000_000]) {
    const { height, maxOffset, ratio } = scrollScale(listHeight, 600);
    assert.ok(height <= 8_000_000);
    assert.is(Math.round(Math.max(0, height - 600) * ratio), Math.max(0, listHeight - 600));
    assert.is(maxOffset, Math.max(0, listHeight - 600));
  }
});

test.run();
