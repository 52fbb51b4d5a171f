import type { Authority } from '../../../portable/authority.js';
import { ForewritError } from '../../../portable/errors.js';
import { changeAuthority } from '../../admin/change-authority.js';
import { draftOf } from '../../admin/issue.js';
import { finishJoining } from '../../admin/join.js';
import type { Deployment } from '../../deployment.js';
import { storeRelease } from '../../evidence/releases.js';
import { describeChanges } from '../../policy/describe-changes.js';
import { defineCommand } from '../command.js';
import { readRelease } from '../releasing.js';
import { openCoordinator, withDeployment } from '../with-deployment.js';

export const command = defineCommand({
  usage: ['FILE'],
  about:
    "Activates a release that was written with --out. It needs no person's key, and refuses a release that is older.",
  options: {},
  maxPositionals: 1,
  examples: ['forewrit activate release.json'],
  run: ({ dir, positionals: [file] }) =>
    withDeployment(dir, async (deployment) => {
      if (file === undefined) throw new ForewritError('USAGE', 'name the release. See `forewrit activate --help`');
      const next = await readRelease(deployment.platform, file);
      const before = await activateRelease(deployment, next, file);
      const changes = describeChanges(before && draftOf(before.release), draftOf(next.release));
      const verdict =
        before?.digest === next.digest
          ? 'That release was active already.'
          : 'Active. Running gates follow at their next commit.';
      const json = { activated: true, authority: next.digest, generation: next.floors.policy.generation, changes };
      return { json, text: [...changes, verdict].join('\n') };
    }),
});

/** Gives the release that was active before, if there was one. */
async function activateRelease(deployment: Deployment, next: Authority, file: string): Promise<Authority | undefined> {
  const state = await deployment.providers.state.read();
  if (!state) return void (await finishJoining(deployment, next));
  // This puts back the active release if its stored copies were lost.
  if (state.authority === next.digest) await storeRelease(deployment.providers, next);
  const coordinator = await openCoordinator(deployment);
  const before = coordinator.authority;
  await changeAuthority(coordinator, async () => next.text).catch((error: ForewritError) => {
    if (!error.code?.startsWith('RELEASE-')) throw error;
    throw new ForewritError(
      error.code,
      `${file} was not activated: ${error.message}. Publish again from the active release`,
    );
  });
  return before;
}
