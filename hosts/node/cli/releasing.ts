// What publish, revoke and rotate share: find the release to build on, then activate the next one or write it to a file.
import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Authority } from '../../portable/authority.js';
import { toUtf8 } from '../../portable/bytes.js';
import { ForewritError } from '../../portable/errors.js';
import type { ReleaseFile, SealedHead } from '../../portable/formats.js';
import type { Platform } from '../../portable/trust.js';
import { changeAuthority } from '../admin/change-authority.js';
import { Issuer, releaseText } from '../admin/issue.js';
import type { Deployment } from '../deployment.js';
import { Coordinator } from '../evidence/coordinator.js';
import { realDisk } from '../providers/real-disk.js';
import type { Invocation, Option, Report } from './command.js';
import { KEY_OPTION, People } from './people.js';
import { openCoordinator, withDeployment } from './with-deployment.js';

export const RELEASE_OPTIONS = {
  out: {
    value: 'FILE',
    about: 'write the release there instead of activating it; it builds on the one in FILE, if any',
  },
  key: KEY_OPTION,
} as const satisfies Record<string, Option>;

export interface Bench {
  deployment: Deployment;
  /** The release that the next one follows. */
  base: Authority;
  /** Undefined with --out. */
  coordinator: Coordinator | undefined;
  people: People;
  issuer: Issuer;
}

export interface Change {
  /** What it does, a line each. */
  changes: string[];
  /** Keys must be unlocked before this runs: it holds the log's lock. `heads` is empty with --out. */
  sign(heads: SealedHead[]): Promise<ReleaseFile>;
  afterActivation?(): Promise<void>;
}

export function release(
  { dir, options }: Invocation<typeof RELEASE_OPTIONS>,
  prepare: (bench: Bench) => Promise<Change>,
): Promise<Report> {
  return withDeployment(dir, async (deployment) => {
    const coordinator = options.out === undefined ? await openCoordinator(deployment) : undefined;
    const base = coordinator?.authority ?? (await baseFor(deployment, options.out as string));
    const people = new People(deployment.layout.keys, options.key);
    const change = await prepare({ deployment, base, coordinator, people, issuer: new Issuer(base.core, Date.now()) });
    if (!coordinator) return writeOut(base, change, options.out as string);
    const active = await changeAuthority(coordinator, async (current, heads) => {
      if (current.digest === base.digest) return releaseText(await change.sign(heads));
      throw new ForewritError(
        'RELEASE-RACE',
        'another release was activated meanwhile, so this one was not. Run the command again',
      );
    });
    await change.afterActivation?.();
    return { json: describe(active, change, true), text: 'Active. Running gates follow at their next commit.' };
  });
}

export async function readRelease(platform: Platform, path: string): Promise<Authority> {
  try {
    return await Authority.load(platform, readFileSync(path));
  } catch (cause) {
    const { code, message } = cause as ForewritError;
    const why = code === 'ENOENT' ? 'there is no such file' : message;
    throw new ForewritError(
      code,
      `${path} cannot be used as a release: ${why}. Make one with \`forewrit publish --out FILE\``,
      { cause },
    );
  }
}

async function baseFor(deployment: Deployment, out: string): Promise<Authority> {
  const filed = existsSync(out) ? await readRelease(deployment.platform, out) : undefined;
  const active = (await deployment.providers.state.read())
    ? (await Coordinator.open(deployment, false)).authority
    : undefined;
  if (filed && filed.summary.deployment !== deployment.layout.deployment) {
    throw new ForewritError('RELEASE-INVALID', `${out} belongs to another deployment. Name another file`);
  }
  if (filed && (!active || active.precedes(filed))) return filed;
  if (active && (!filed || filed.precedes(active))) return active;
  const problem = active
    ? `${out} and the active release have diverged. Activate ${out} first, or move it aside if no server has it`
    : `there is no release to build on. Run \`forewrit publish --out ${out}\` once where the deployment runs, and keep that file in version control`;
  throw new ForewritError('RELEASE-OUT-OF-ORDER', problem);
}

async function writeOut(base: Authority, change: Change, out: string): Promise<Report> {
  const next = await Authority.load(base.platform, `${JSON.stringify(await change.sign([]), null, 2)}\n`);
  base.requireSuccessor(next);
  await realDisk.replace(resolve(out), toUtf8(next.text), true);
  return {
    json: { ...describe(next, change, false), file: out },
    text: `Wrote ${out}. On each server, run \`forewrit activate ${out}\`.`,
  };
}

function describe(
  { digest, floors, expires }: Authority,
  { changes }: Change,
  activated: boolean,
): Record<string, unknown> {
  return {
    activated,
    authority: digest,
    generation: floors.policy.generation,
    expires: new Date(expires).toISOString(),
    changes,
  };
}
