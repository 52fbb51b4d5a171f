// Where a deployment's files are.
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fromUtf8 } from '../portable/bytes.js';
import { ForewritError } from '../portable/errors.js';
import { unlessMissing } from './providers/real-disk.js';

export interface ProjectLayout {
  dir: string;
  policy: string;
  data: string;
  trust: string;
  primary: string;
  fallback: string;
  cases: string;
  history: string;
  salvage: string;
  archive: string;
}

export interface Layout extends ProjectLayout {
  deployment: string;
  /** Protected state, latch, lock, nonces, sessions, waiting requests and current artifacts. */
  state: string;
  keys: string;
}

export function projectLayout(directory: string): ProjectLayout {
  const dir = resolve(directory);
  const data = join(dir, '.forewrit');
  return {
    dir,
    policy: join(dir, 'forewrit.yaml'),
    data,
    trust: join(data, 'trust.json'),
    primary: join(data, 'log'),
    fallback: join(data, 'fallback'),
    cases: join(data, 'cases'),
    history: join(data, 'artifacts'),
    salvage: join(data, 'salvage'),
    archive: join(data, 'archive'),
  };
}

function xdgHome(variable: string, fallback: string): string {
  const configured = process.env[variable];
  return join(configured && isAbsolute(configured) ? configured : join(homedir(), fallback), 'forewrit');
}

const stateHome = (): string => xdgHome('XDG_STATE_HOME', '.local/state');

const keysHome = (): string => xdgHome('XDG_CONFIG_HOME', '.config');

export function layoutOf(directory: string, deployment: string): Layout {
  return {
    ...projectLayout(directory),
    deployment,
    state: join(stateHome(), deployment),
    keys: join(keysHome(), deployment),
  };
}

/** The project's trust file only says which deployment this is. A gate takes its keys from protected state. */
export function findLayout(directory: string): Layout {
  const { dir, trust } = projectLayout(directory);
  const bytes = unlessMissing(() => readFileSync(trust));
  if (!bytes)
    throw new ForewritError(
      'NOT-INITIALIZED',
      `there is no deployment in ${dir}. Run \`forewrit init\` there, or name another folder`,
    );
  const deployment = /"deployment"\s*:\s*"([0-9a-f]{32})"/.exec(fromUtf8(bytes))?.[1];
  if (!deployment)
    throw new ForewritError('TRUST-INVALID', `${trust} is not a trust file. Restore it from version control`);
  return layoutOf(directory, deployment);
}

const OWN_CODE = resolve(fileURLToPath(new URL('../..', import.meta.url)));

/** No path argument may overlap these. Each folder is named, since any of them may be a link to another disk. */
export function ownPaths(layout: ProjectLayout | Layout): string[] {
  const { data, policy, primary, fallback, cases, history, salvage, archive } = layout;
  const outside = 'state' in layout ? [layout.state, layout.keys] : [];
  return [
    data,
    policy,
    primary,
    fallback,
    cases,
    history,
    salvage,
    archive,
    ...outside,
    stateHome(),
    keysHome(),
    OWN_CODE,
  ];
}

/** A setting that may be secret: from the environment, or else from a one-line file beside the keys. */
export function configured(layout: Layout, variable: string, file: string): string | undefined {
  const text = process.env[variable]?.trim() || unlessMissing(() => readFileSync(join(layout.keys, file), 'utf8'));
  return text?.trim() || undefined;
}

export const configuredAgent = (layout: Layout): string | undefined =>
  configured(layout, 'FOREWRIT_SSH_AGENT', 'ssh-agent');
