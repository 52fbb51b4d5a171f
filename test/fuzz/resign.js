// Mends the digests and signatures of a changed vector with its own test keys, so that the checks behind them are reached.
import canonicalize from 'canonicalize';
import { digestOf, keyOf, sha256 } from '../../scripts/vectors/log-writer.js';
import { isContainer, slotsOf } from './mutate.js';

const LABELS = ['root', 'receipt', 'next', 'healer', 'admin', 'approver'];
const KEYS = new Map(LABELS.map(keyOf).map((key) => [key.publicKey, key]));

const renamed = (value, digests) =>
  JSON.parse(JSON.stringify(value).replace(/[0-9a-f]{64}/g, (digest) => digests.get(digest) ?? digest));

/** Runs `change`, and then signs again each artifact in `value` that it changed or that names one that it changed. */
export function withArtifactsResigned(value, change) {
  const artifacts = slotsOf(value).flatMap(([parent, key]) => (key === 'body' ? [[parent, digestOf(parent)]] : []));
  const digests = new Map();
  change();
  for (const [artifact, before] of artifacts) {
    if (!isContainer(artifact.body)) continue;
    artifact.body = renamed(artifact.body, digests);
    const digest = digestOf(artifact);
    const key = KEYS.get(artifact.body.signer);
    if (key && digest !== before) artifact.signature = key.sign(`forewrit/artifact/v1\n${digest}`);
    digests.set(before, digest);
  }
  return value;
}

export function resignSeal(trust, seal) {
  const { '@seal': _, ...body } = seal;
  const authorization = trust.authorizations[body.authorization - 1];
  const key = KEYS.get(authorization?.body.payload.grants.find(({ name }) => name === body.signer)?.key);
  if (!key) return seal;
  const message = ['forewrit/seal/v1', 'receipt-signer', key.publicKey, digestOf(authorization), canonicalize(body)];
  return { ...body, '@seal': key.sign(message.join('\n')) };
}

export const leafOf = (receipt) => sha256('\0', canonicalize(receipt));
export const nodeOf = (left, right) => sha256(Buffer.from(`01${left}${right}`, 'hex'));

/** Runs `change` on the parsed lines of some segments. Gives those lines and the known heads, mended. */
export function withLogResealed(trust, { segments, known }, change) {
  const before = structuredClone(segments);
  withArtifactsResigned(segments, change);
  const digests = new Map();
  const paired = (old, fresh) => digests.set(old, fresh) && [old, fresh];
  const parentOf = (left, right) => paired(nodeOf(left[0], right[0]), nodeOf(left[1], right[1]));
  let peaks = [];
  let size = 0;

  function mend(line, old) {
    if (old['@format']) {
      peaks = old.frontier.map((peak) => [peak, digests.get(peak) ?? peak]);
      size = old.size;
      return renamed(line, digests);
    }
    if (old['@seal']) {
      if (peaks.length > 0) peaks.reduceRight((right, left) => parentOf(left, right));
      const seal = resignSeal(trust, renamed(line, digests));
      paired(sha256(canonicalize(old)), sha256(canonicalize(seal)));
      return seal;
    }
    withArtifactsResigned(line, () => {
      if (line.artifact?.body) line.artifact.body = renamed(line.artifact.body, digests);
    });
    const receipt = renamed(line, digests);
    let top = paired(leafOf(old), leafOf(receipt));
    for (let rest = size++; rest % 2 === 1 && peaks.length > 0; rest = (rest - 1) / 2) top = parentOf(peaks.pop(), top);
    peaks.push(top);
    return receipt;
  }

  const mended = segments.map((lines, file) => lines.map((line, index) => mend(line, before[file][index])));
  return { segments: mended, known: renamed(known, digests) };
}
