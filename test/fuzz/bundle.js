// Approval bundles. The vectors' private keys are not kept, so a host that believes every signature stands in for them.
import { equal, match, ok } from 'node:assert/strict';
import { checkAuthorizationOn } from '../../dist/hosts/portable/dispatch/check-authorization.js';
import { judge, pack } from '../../dist/hosts/portable/dispatch/judge.js';
import { sha256 } from '../../scripts/vectors/log-writer.js';
import { core } from '../support/json-core.js';
import { allVectors } from '../support/vectors.js';
import { dispatchForm, dispatchFormOf } from './json.js';
import { mutateBytes, mutateValue, parsed } from './mutate.js';
import { platform } from './platform.js';

const vectors = Object.entries(allVectors()).flatMap(([path, vector]) => (path.startsWith('dispatch') ? [vector] : []));
const passing = vectors.filter(({ expect }) => expect.outcome === 'PASS');
const STAGES = ['issue', 'issue', 'replay', 'dispatch', 'dispatch', 'route'];

function mutateFile(random, files, path) {
  const value = parsed(files[path]);
  if (!value || random.chance(0.25)) return mutateBytes(random, files[path]);
  const donors = [value, parsed(random.pick(Object.values(files)))];
  return Buffer.from(`${dispatchForm(mutateValue(random, value, donors))}\n`);
}

/** With real signature checks: a bundle passes only if each of its documents is as it was signed. */
export async function bundle(random) {
  const { files, request_id: requestId, now } = random.pick(passing);
  const path = random.pick(Object.keys(files));
  const changed = mutateFile(random, files, path);
  const { outcome } = await checkAuthorizationOn(platform, { files: { ...files, [path]: changed }, requestId, now });
  if (outcome === 'PASS' && path.endsWith('.json')) equal(String(changed), files[path], path);
  return outcome === 'PASS';
}

export async function believedBundle(random) {
  const { files: original, request_id: requestId, now } = random.pick(random.chance(0.8) ? passing : vectors);
  const paths = Object.keys(original).filter((name) => name.endsWith('.json'));
  const path = random.pick(paths);
  const files = { ...original, [path]: mutateFile(random, original, path) };
  // Documents name one another by digest, so a change is passed on to those that name the changed one.
  for (const queue = [[original[path], files[path]]]; queue.length > 0 && queue.length < 64;) {
    const [from, to] = queue.shift().map((content) => sha256(content));
    for (const name of paths.filter((other) => other !== path && from !== to && files[other].includes(from))) {
      queue.push([files[name], files[name].replaceAll(from, to)]);
      files[name] = queue.at(-1)[1];
    }
  }
  const signed = [];
  const believe = (claim, message) => signed.push([claim, Buffer.from(message)]) > 0;
  const verdict = await judge(core, believe, pack(files), { stage: random.pick(STAGES), requestId, now });
  match(verdict.reason_code, /^[a-z_\d]+$/);
  if (verdict.outcome !== 'PASS') return false;
  ok(signed.length > 0);
  for (const [claim, message] of signed) {
    equal(claim.digest, sha256(message));
    equal(dispatchFormOf(message), String(message));
  }
  return true;
}
