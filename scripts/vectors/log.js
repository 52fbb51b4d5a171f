// The cases of vectors/log.json. Each verdict is stated here; none is taken from a verifier.
import { ALLOW, DENY, EXPIRES, LogWriter, PRIMARY, textOf, trustFile, ZERO } from './log-writer.js';

const plain = trustFile();
const FALLBACK = PRIMARY.replace('primary', 'fallback');
const fresh = (trust = plain, store = PRIMARY) => new LogWriter(trust, store);

/** Lines: 1 header, 2 receipt, 3 seal, 4 and 5 receipts, 6 seal. */
export const smallLog = (trust) => fresh(trust).commit([ALLOW]).commit([DENY, ALLOW]);
const threeSegments = () => fresh().commit([ALLOW]).roll().commit([DENY, DENY]).roll().commit([ALLOW]);

export const trusts = {
  plain,
  renewed: trustFile([{}, {}]),
  rotated: trustFile([{}, { receipt: 'next', heads: [smallLog().head] }]),
  'another deployment': trustFile([{}], { deployment: 'e0'.repeat(16) }),
};

export const NEXT = { authorization: 2, key: 'next' };

const sound = (receipts, complete = false) => ({ intact: true, complete, receipts, fault: null });

/** `receipts` is how many verified, in every file up to the first faulty one. */
function faulty(receipts, code, line, file = '1.jsonl') {
  return { intact: false, complete: false, receipts, fault: { code: `LOG-${code}`, file, line } };
}

function vector(name, source, expect, more) {
  const trust = Object.keys(trusts).find((key) => trusts[key] === (source.trust ?? plain));
  const files = typeof source === 'string' ? { '1.jsonl': source } : (source.files ?? source);
  return { name, trust, files, known: [], checkpoints: [], ...more, expect };
}

function heads() {
  const log = smallLog();
  const fork = fresh().commit([ALLOW]).commit([ALLOW, ALLOW]);
  const fallback = fresh(plain, FALLBACK).commit([DENY]);
  const both = { ...log.files, 'fallback.jsonl': fallback.files['1.jsonl'] };
  const cut = textOf(log.lines.slice(0, 3));
  return [
    vector('a log with no known head is not complete', log, sound(3)),
    vector('it reaches a known head', log, sound(3, true), { known: [log.head] }),
    vector('it extends a known head', log, sound(3, true), { known: [log.heads[0]] }),
    vector('it extends a checkpoint', log, sound(3, true), { checkpoints: [log.checkpoint({ size: 1 })] }),
    vector('an empty head proves nothing', log, sound(3), { known: [{ store: PRIMARY, size: 0, seal: ZERO }] }),
    vector('cut at a seal, with no known head', cut, sound(1)),
    vector('cut at a seal, before a known head', cut, faulty(1, 'TRUNCATED', 3), { known: [log.head] }),
    vector('cut at a seal, before a checkpoint', cut, faulty(1, 'TRUNCATED', 3), { checkpoints: [log.checkpoint()] }),
    vector('written again from before a known head', fork, faulty(1, 'FORKED', 6), { known: [log.head] }),
    vector('written again from before a checkpoint', fork, faulty(1, 'FORKED', 6), { checkpoints: [log.checkpoint()] }),
    vector('an empty file', '', faulty(0, 'NOT-A-LOG', null, null)),
    vector('an empty file, with a known head', '', faulty(0, 'TRUNCATED', null, null), { known: [log.head] }),
    vector('both logs of a stream', both, sound(4, true), { known: [log.head, fallback.head] }),
    vector('the fallback log left out', log, faulty(3, 'TRUNCATED', null, null), { known: [log.head, fallback.head] }),
    vector('the fallback log alone', fallback, sound(1), { known: [fallback.head] }),
    vector('an allow in a fallback log', fresh(plain, FALLBACK).commit([ALLOW]), faulty(0, 'EVENT-NOT-ALLOWED', 2)),
  ];
}

function shapes() {
  const { lines } = smallLog();
  const text = textOf(lines);
  const malformed = (name, draft) => vector(name, fresh().commit([draft]), faulty(0, 'LINE-MALFORMED', 2));
  return [
    vector('some other JSON Lines', '{"level":"info"}\n', faulty(0, 'NOT-A-LOG', 1)),
    vector('a later version', text.replace('log/1', 'log/2'), faulty(0, 'VERSION', 1)),
    vector('saved with CRLF', text.replaceAll('\n', '\r\n'), faulty(0, 'CRLF', 1)),
    vector('saved with a byte-order mark', `\ufeff${text}`, faulty(0, 'BYTE-ORDER-MARK', 1)),
    vector('a space added', text.replace('"event":"deny"', '"event": "deny"'), faulty(1, 'LINE-MALFORMED', 4)),
    vector('a number respelt', text.replace('"seq":1,', '"seq":1.0,'), faulty(1, 'LINE-MALFORMED', 4)),
    vector('a blank line', textOf(lines.toSpliced(3, 0, '')), faulty(1, 'LINE-MALFORMED', 4)),
    vector('no last line feed', text.slice(0, -1), faulty(1, 'TORN', 6)),
    vector('no last seal', textOf(lines.slice(0, -1)), faulty(1, 'TORN', 4)),
    vector('a lone header', textOf(lines.slice(0, 1)), faulty(0, 'TORN', 1)),
    vector('of another deployment', smallLog(trusts['another deployment']).files, faulty(0, 'OTHER-DEPLOYMENT', 1)),
    malformed('an unknown field', { ...DENY, args: 'secret' }),
    malformed('a field of another event', { ...DENY, count: 1 }),
    malformed('the reserved event', { event: 'limit' }),
    malformed('an allow whose base is a denial', { ...ALLOW, base: 'deny' }),
    malformed('a name of 129 bytes', { ...ALLOW, agent: 'a'.repeat(129) }),
    malformed('a count of 2^53', { ...DENY, epoch: 2 ** 53 }),
    vector('a name of 128 bytes', fresh().commit([{ ...ALLOW, agent: 'a'.repeat(128) }]), sound(1)),
    vector('a count of 2^53 - 1', fresh().commit([{ ...DENY, epoch: 2 ** 53 - 1 }]), sound(1)),
  ];
}

function edits() {
  const { lines } = smallLog();
  const edited = (index, from, to) => textOf(lines.with(index, lines[index].replace(from, to)));
  const signature = (index) => JSON.parse(lines[index])['@seal'];
  const resealed = (changes) => fresh().commit([ALLOW]).commit([DENY], changes);
  return [
    vector('a receipt changed', edited(3, 'MISSING', 'EXPIRED'), faulty(1, 'LINE-CHANGED', 4)),
    vector('the last receipt changed', edited(4, '"bot"', '"eve"'), faulty(1, 'LINE-CHANGED', 5)),
    vector('a receipt dropped', textOf(lines.toSpliced(3, 1)), faulty(1, 'SEQUENCE', 4)),
    vector('a receipt repeated', textOf(lines.toSpliced(3, 0, lines[3])), faulty(1, 'SEQUENCE', 5)),
    vector('a seal dropped', textOf(lines.toSpliced(2, 1)), faulty(0, 'SEAL-MISMATCH', 5)),
    vector('an earlier signature replaced', edited(2, signature(2), signature(5)), faulty(0, 'SIGNATURE', 3)),
    vector('a signature of small order', edited(5, signature(5), '0'.repeat(128)), faulty(1, 'SIGNATURE', 6)),
    vector('sealed with a key that has no grant', resealed({ key: 'stranger' }), faulty(1, 'SIGNATURE', 5)),
    vector('sealed by a person', resealed({ key: 'admin', signer: 'admin' }), faulty(1, 'SIGNER-UNAUTHORIZED', 5)),
    vector('a seal that names no predecessor', resealed({ prev: ZERO }), faulty(1, 'SEAL-MISMATCH', 5)),
    vector('a seal of another segment', resealed({ segment: 2 }), faulty(1, 'SEAL-MISMATCH', 5)),
  ];
}

function segments() {
  const log = threeSegments();
  const [first, second, third] = Object.values(log.files);
  const known = { known: [log.head] };
  const other = fresh().commit([DENY]).files['1.jsonl'];
  const prune = { event: 'prune', detail: { store: PRIMARY, authorization: 1, firstKept: 2, seal: log.heads[0].seal } };
  const pruned = threeSegments().commit([prune]);
  const kept = { b: second, c: pruned.files['3.jsonl'] };
  return [
    vector('three segments', log, sound(4, true), known),
    vector('segments in another order', { c: third, a: first, b: second }, sound(4, true), known),
    vector('segments in one file', first + second + third, sound(4, true), known),
    vector('segments in one file, in another order', third + first + second, sound(4, true), known),
    vector('a middle segment missing', { a: first, c: third }, faulty(2, 'SEGMENT-MISSING', 1, 'c')),
    vector('the first segment missing', { b: second, c: third }, faulty(3, 'SEGMENT-MISSING', 1, 'b')),
    vector('a segment twice', { a: first, b: second, copy: second }, faulty(5, 'SEGMENT-REPEATED', 1, 'copy')),
    vector('a segment from another history', { a: other, b: second }, faulty(3, 'HEADER', 1, 'b')),
    vector('pruned, with its receipt', kept, sound(4, true), { known: [pruned.head] }),
    vector('pruned further than its receipt says', { c: kept.c }, faulty(2, 'SEGMENT-MISSING', 1, 'c')),
    vector('a known head at the first kept header', kept, sound(4, true), { known: [log.heads[0]] }),
    prunedPastKnownHead(),
    lossThatNobodySigned(),
  ];
}

function lossThatNobodySigned() {
  const known = [fresh().commit([DENY, DENY, DENY]).head];
  const detail = { store: PRIMARY, authorization: 0, firstKept: 1, seal: '0'.repeat(64), lost: known };
  const log = fresh().commit([{ event: 'prune', detail }]);
  return vector('a prune does not excuse a missing head', log, faulty(1, 'TRUNCATED', 3), { known });
}

function prunedPastKnownHead() {
  const log = threeSegments();
  log.commit([{ event: 'prune', detail: { store: PRIMARY, authorization: 1, firstKept: 3, seal: log.heads[1].seal } }]);
  const known = [log.heads[0], log.head];
  return vector('a known head in the pruned part', { c: log.files['3.jsonl'] }, sound(2), { known });
}

function keys() {
  const { rotated, renewed } = trusts;
  const refused = (receipts, line) => faulty(receipts, 'SIGNER-UNAUTHORIZED', line);
  const after = smallLog(rotated).commit([ALLOW], NEXT);
  const shorter = fresh(rotated).commit([DENY]);
  return [
    vector('a rotation', after, sound(4, true), { known: [after.head] }),
    vector('a rotation that the trust file lacks', after.files, faulty(3, 'AUTHORIZATION-UNKNOWN', 8)),
    vector('a retired key seals past its head', smallLog(rotated).commit([ALLOW]), refused(3, 8)),
    vector('a retired key seals another log', fresh(rotated, FALLBACK).commit([DENY]), refused(0, 3)),
    vector('a retired key writes its log again', fresh(rotated).commit([DENY, DENY, DENY]), faulty(0, 'FORKED', 5)),
    vector('a retired key vouches for a shorter log', shorter, sound(1), { checkpoints: [shorter.checkpoint()] }),
    vector('a generation that rises', fresh(renewed).commit([DENY]).commit([DENY], { authorization: 2 }), sound(2)),
    vector(
      'a generation that falls',
      fresh(renewed).commit([DENY], { authorization: 2 }).commit([DENY]),
      refused(1, 5),
    ),
    vector('just before the authorization expires', fresh().commit([{ ...DENY, time: EXPIRES - 1 }]), sound(1)),
    vector('as the authorization expires', fresh().commit([{ ...DENY, time: EXPIRES }]), refused(0, 3)),
  ];
}

function signedEvents() {
  const withEvent = (draftOf) => {
    const log = fresh().commit([ALLOW]);
    return log.commit([draftOf(log)]);
  };
  const exit = (...given) => withEvent((log) => log.exit(...given));
  const refused = faulty(1, 'SIGNER-UNAUTHORIZED', 4);
  const forged = withEvent((log) => {
    const draft = log.override('approver');
    return { ...draft, artifact: { ...draft.artifact, signature: log.override('admin').artifact.signature } };
  });
  const next = fresh(plain, '0002bbbbbbbbbbbb/primary');
  next.commit([next.exit('admin', 'log-behind', { lost: [smallLog().head] })]);
  const afterLoss = { old: textOf(smallLog().lines.slice(0, 3)), next: next.files['1.jsonl'] };
  return [
    vector(
      'an approval',
      withEvent((log) => log.override('approver')),
      sound(2),
    ),
    vector(
      'an approval by a key without that role',
      withEvent((log) => log.override('admin')),
      refused,
    ),
    vector('an approval with a wrong signature', forged, faulty(1, 'SIGNATURE', 4)),
    vector('an unattended exit from a crash', exit('healer', 'crash'), sound(2)),
    vector('an attended exit from a clock jump', exit('admin', 'clock'), sound(2)),
    vector('an unattended signature on an attended cause', exit('healer', 'log-ahead'), refused),
    vector('an unattended signature on a loss', exit('healer', 'crash', { lost: [] }), refused),
    vector('an exit made for another tail', exit('admin', 'crash', { primary: smallLog().head }), refused),
    vector('an acknowledged loss is never complete', afterLoss, sound(2), { known: [next.head] }),
  ];
}

export const logVectors = () => ({
  '@format': 'forewrit-vectors/1',
  description:
    'Logs, each with its verdict under the named trust file, known heads and checkpoints. Files are given in the order of their keys. A quick check gives the same verdicts. docs/log-format.md has the rules.',
  trusts,
  cases: [heads, shapes, edits, segments, keys, signedEvents].flatMap((group) => group()),
});
