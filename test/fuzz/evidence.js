// Logs, proofs, checkpoints and trust files, against the second verifier.
import { deepEqual, equal, ok } from 'node:assert/strict';
import canonicalize from 'canonicalize';
import { openCheckpoint } from '../../dist/hosts/portable/checkpoint.js';
import { checkProof } from '../../dist/hosts/portable/proof.js';
import { checkLog, openTrust } from '../../dist/hosts/portable/verify-log.js';
import { signatureLine, textOf } from '../../scripts/vectors/log-writer.js';
import { brief } from '../support/run-vectors.js';
import * as second from '../support/second-verifier.js';
import { vectorText } from '../support/vectors.js';
import { mutateBytes, mutateLines, mutateValue, parsed } from './mutate.js';
import { platform, unlessRefused } from './platform.js';
import { leafOf, nodeOf, resignSeal, withArtifactsResigned, withLogResealed } from './resign.js';

async function casesOf(name) {
  const { trusts, cases } = JSON.parse(vectorText(name));
  const opened = {};
  for (const [label, trust] of Object.entries(trusts)) opened[label] = await openTrust(platform, { trust });
  return cases.map((vector) => ({ ...vector, trust: trusts[vector.trust], opened: opened[vector.trust] }));
}

const [logs, proofs, checkpoints] = await Promise.all(['log.json', 'proof.json', 'checkpoint.json'].map(casesOf));
const linesOf = (text) => text.split('\n').slice(0, -1).map(parsed);
const intactLogs = logs.filter(({ expect }) => expect.intact);
const allLines = intactLogs.flatMap(({ files }) => Object.values(files).flatMap(linesOf));
const validProofs = proofs.filter(({ expect, proof }) => expect.valid && parsed(proof));
const validCheckpoints = checkpoints.filter(({ expect }) => expect);

/** Undefined if it finds a fault. */
function secondOpinion(call) {
  try {
    return call() ?? true;
  } catch {
    return undefined;
  }
}

/** The second verifier lets by some odd headers, seals and artifacts, so only an `isExact` refusal must be shared. */
async function compareLog({ trust, opened }, given, isExact = false) {
  const verdict = brief(await checkLog(opened, given));
  const files = Object.fromEntries(Object.entries(given.files).map(([name, bytes]) => [name, String(bytes)]));
  const shown = `${JSON.stringify([verdict, given.known])}\n${Object.values(files).join('\n')}`;
  const complete = secondOpinion(() => second.verifyLog({ ...given, trust, files }));
  if (isExact || verdict.intact) equal(verdict.intact ? verdict.complete : undefined, complete, shown);
  // A quick check leaves out signatures that a later seal covers, so it may accept more, but never less.
  if (verdict.intact) deepEqual(brief(await checkLog(opened, { ...given, quick: true })), verdict, shown);
  return verdict.intact;
}

export function log(random) {
  const vector = random.pick(logs.filter(({ files }) => Object.keys(files).length > 0));
  const name = random.pick(Object.keys(vector.files));
  const files = { ...vector.files, [name]: mutateLines(random, vector.files[name], canonicalize) };
  return compareLog(vector, { files, known: vector.known, checkpoints: vector.checkpoints });
}

export function resealedLog(random) {
  const vector = random.pick(intactLogs);
  const original = { segments: Object.values(vector.files).map(linesOf), known: vector.known ?? [] };
  const lines = original.segments.flat();
  const rich = lines.filter(({ artifact, detail }) => artifact ?? detail);
  const line = random.pick(rich.length > 0 && random.chance(0.5) ? rich : lines);
  const isPlain = 'event' in line && !rich.includes(line);
  const change = () => mutateValue(random, line, [line, random.pick(allLines)]);
  const { segments, known } = withLogResealed(vector.trust, original, change);
  const files = Object.fromEntries(segments.map((each, index) => [index, textOf(each.map((it) => canonicalize(it)))]));
  return compareLog(vector, { files, known }, isPlain);
}

function rootThrough(receipt, { seq, size, path }) {
  const rest = [...path];
  let hash = leafOf(receipt);
  for (let at = seq, last = size - 1; last > 0; at >>= 1, last >>= 1) {
    if (at % 2 === 1) hash = nodeOf(rest.shift(), hash);
    else if (at < last) hash = nodeOf(hash, rest.shift());
  }
  return hash;
}

function resignedProof(random, { trust, proof: text }) {
  const file = JSON.parse(text);
  const { receipt, seal, path } = file;
  const place = { seq: receipt.seq, size: seal.size, path: [...path] };
  const part = random.pick([receipt, receipt, file]);
  const root = seal.root;
  withArtifactsResigned(file, () => mutateValue(random, part, [file, random.pick(allLines)]));
  if (seal.root === root) seal.root = rootThrough(receipt, place);
  return JSON.stringify(Object.assign(file, file.seal === seal && { seal: resignSeal(trust, seal) }));
}

export async function proof(random) {
  const isResigned = random.chance(0.6);
  const vector = random.pick(isResigned ? validProofs : proofs);
  const text = isResigned ? resignedProof(random, vector) : mutateBytes(random, vector.proof);
  const verdict = await checkProof(vector.opened, text, vector.args);
  const other = secondOpinion(() => second.verifyProof({ ...vector, proof: String(text) }));
  if (!verdict.valid) return false;
  ok(other, String(text));
  equal(verdict.id, leafOf(verdict.receipt));
  return true;
}

export async function checkpoint(random) {
  const { trust, opened, checkpoint: original } = random.pick(random.chance(0.7) ? validCheckpoints : checkpoints);
  let note = mutateBytes(random, original);
  if (random.chance(0.6)) {
    const [origin, , root] = original.split('\n');
    const size = random.pick([0, 1, 3, 4, '03', '+3', '3.0', 2 ** 32 + 3, 2 ** 53 - 1, 2 ** 53, 2n ** 64n + 3n]);
    const plain = Buffer.from(`${origin}\n${size}\n${root}\n`);
    const text = random.chance(0.3) ? plain : mutateBytes(random, plain);
    const signature = signatureLine(String(text).split('\n')[0], random.pick(['receipt', 'next']), text);
    note = Buffer.concat([text, Buffer.from(`\n${signature}`)]);
  }
  const head = await unlessRefused(/^CHECKPOINT-INVALID$/, () => openCheckpoint(opened, note));
  if (!head) return false;
  // A witness's name may hold U+FEFF, which only JavaScript counts as a space.
  deepEqual(head, second.openCheckpoint(trust, String(note).replaceAll('\ufeff', '?')));
  const root = Buffer.from(head.root, 'hex').toString('base64');
  ok(String(note).startsWith(`forewrit/${trust.deployment}/${head.store}\n${head.size}\n${root}\n\n`), String(note));
  return true;
}

export async function trustFile(random) {
  const vector = random.pick(intactLogs);
  const file = structuredClone(vector.trust);
  const isResigned = random.chance(0.7);
  const text = isResigned
    ? JSON.stringify(withArtifactsResigned(file, () => mutateValue(random, file)))
    : mutateBytes(random, JSON.stringify(file));
  const opened = await unlessRefused(/^TRUST-INVALID$/, () => openTrust(platform, { trust: text }));
  if (!opened) return false;
  if (!isResigned) deepEqual(opened.trustFile, vector.trust);
  const noHead = { store: 'none', size: 0 };
  second.verifyLog({ trust: opened.trustFile, files: {}, known: [noHead] });
  await compareLog({ trust: opened.trustFile, opened }, { files: vector.files, known: vector.known });
  return true;
}
