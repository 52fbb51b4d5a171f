// Judges calls by a policy that nobody has signed, with the steps and the core that a gate uses.
import type { Authority, Explanation } from '../../portable/authority.js';
import type { Draft } from '../../portable/payloads.js';
import { throwawayAuthority } from '../admin/throwaway.js';
import { takeCall } from '../gate/call.js';
import { wrap } from '../gate/envelopes.js';
import { NormalForms, type Site } from '../gate/normal-forms.js';
import { ownPaths, projectLayout } from '../layout.js';
import { LATEST_TIME } from '../policy/dates.js';
import { BUILT_IN_TAINTS } from '../policy/vocabulary.js';

/** All of a call but its operation and arguments. */
export interface Caller {
  agent?: string | undefined;
  subject?: string | undefined;
  tenant?: string | undefined;
  purpose?: string | undefined;
  taints?: string[] | undefined;
  at: number;
}

export type TrialCall = Caller & { operation: string; args: unknown; agent: string };

export type Finding = Omit<Explanation, 'key'> & {
  /** Why the gate could not take the call as it was given. */
  problem?: string;
};

/** Signed at the end of time, so that only the policy's own dates can end anything. */
export const draftAuthority = async (draft: Draft): Promise<Authority> =>
  (await throwawayAuthority(draft, LATEST_TIME)).authority;

export const agentsOf = ({ leases }: Draft): string[] => [
  ...new Set(Object.values(leases).flatMap(({ agents }) => agents)),
];

export function onlyAgent(draft: Draft): string | undefined {
  const agents = agentsOf(draft);
  return agents.length === 1 ? agents[0] : undefined;
}

export const taintsOf = ({ manifest }: Draft): string[] => [...BUILT_IN_TAINTS, ...manifest.taints];

export function projectSite(dir: string): Site {
  const layout = projectLayout(dir);
  return { dir: layout.dir, own: ownPaths(layout) };
}

export function tryCall(authority: Authority, site: Site, trial: TrialCall): Finding {
  const { operation, args, at, taints = [], agent, subject, tenant, purpose } = trial;
  const inputs = taints.length > 0 ? [wrap('', { taints })] : undefined;
  const call = takeCall(operation, args, { agent, subject, tenant, purpose, inputs });
  new NormalForms(authority, site).apply(call);
  const moment = { clock: at, highest: at, epoch: 0, recovery: 0, mode: 'normal' } as const;
  const { claims: _, key: __, ...finding } = authority.explain(moment, call);
  return call.cause instanceof Error ? { ...finding, problem: call.cause.message } : finding;
}
