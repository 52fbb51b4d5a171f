import { relative } from 'node:path';
import { draftOf } from '../../admin/issue.js';
import { measure } from '../../measured/measure.js';
import { readPolicy } from '../../policy/compile.js';
import { describeChanges } from '../../policy/describe-changes.js';
import { defineCommand } from '../command.js';
import { enrolmentAdvice, withServiceKeys } from '../enrolment.js';
import { RELEASE_OPTIONS, release } from '../releasing.js';

export const command = defineCommand({
  usage: ['[--out FILE] [--key FILE]'],
  about:
    'Compiles forewrit.yaml and bundles its handlers, shows what changed, signs it and activates it.\nA mistake leaves the active policy as it is.',
  options: RELEASE_OPTIONS,
  maxPositionals: 0,
  examples: ['forewrit publish', 'forewrit publish --out release.json --key admin.pem'],
  run: (invocation) =>
    release(invocation, async ({ deployment, base, people, issuer }) => {
      const revoked = base.release.revocation.body.payload;
      const compiled = readPolicy(relative('.', deployment.layout.policy), {
        now: Date.now(),
        revokedLeases: revoked.leases,
      });
      const active = draftOf(base.release);
      const draft = await withServiceKeys(await measure(compiled, deployment.layout.dir), active, people);
      const changes = describeChanges(active, draft);
      invocation.say(changes.join('\n') || 'Nothing changed. The policy is signed afresh.');
      invocation.say(enrolmentAdvice(draft, base.grants, base.liveGrants).join('\n'));
      const signers = await people.publishers(base.liveGrants);
      return { changes, sign: () => issuer.release(base.trustFile, signers, draft, revoked, base.release) };
    }),
});
