// What an approver is given and gives back. Nothing here needs a deployment, and all that is shown is bound by what is signed.
import { signArtifact } from '../../portable/artifacts.js';
import { ForewritError } from '../../portable/errors.js';
import type { Artifact } from '../../portable/formats.js';
import type { Signer } from '../../portable/signer.js';
import { digestOf, parseDocument } from '../dispatch/canonical.js';
import { dispatchCore } from '../dispatch/checker.js';
import { type ActionPlan, requestPaths } from '../dispatch/formats.js';
import { RequestBundle } from '../dispatch/request-bundle.js';
import type { PendingRequest } from '../gate/approvals.js';
import type { Clock } from '../ports.js';
import { asTexts } from './control.js';
import { POLICY_VERSION, partyId, roleId } from './names.js';
import type { Run } from './provider.js';
import { keeping, listSeats, type Seat, seatsFor } from './seats.js';

export const PAPERS_FORMAT = 'forewrit-request/1';
export const ANSWER_FORMAT = 'forewrit-approval/1';
const OVERRIDE_LIFETIME_MS = 3_600_000;
/** An action plan has no fractions, so arguments that have one travel as JSON text under this name. */
const AS_TEXT = '@json';

/** What the action plan has no field for. Its `task_id` is their digest. */
export interface Terms {
  request: Omit<PendingRequest, 'args' | 'approval'>;
  profile: string;
  seats: Seat[];
  /** The public keys of the approvers in `seats`. */
  keys: Record<string, string>;
  run: Required<Run>;
  preview: { summary: string; reversibility: string } | null;
  deployment: string;
  authorization: string;
  authority: string;
  epoch: number;
}

export interface Given {
  role: string;
  approver: string;
}

export interface Papers {
  '@format': typeof PAPERS_FORMAT;
  terms: Terms;
  /** The bundle, but for its approvals. */
  files: Record<string, string>;
  given: Given[];
}

export interface SignedApproval {
  document: string;
  signature: string;
}

export interface ApproverAnswer {
  '@format': typeof ANSWER_FORMAT;
  /** For the log. It names the action plan's digest, which is no request's binding, so it lifts no ask. */
  artifact: Artifact<'override'>;
  /** One for each role that the approver could take, since others may answer meanwhile. Only one is kept. */
  approvals: (SignedApproval & { role: string })[];
}

export interface Progress extends Pick<Terms, 'profile' | 'preview' | 'run'> {
  resource: string;
  /** The resource's version now, and after the action. */
  versions: [before: string, after: string];
  given: Given[];
  missing: Seat[];
}

export function parametersOf(argsText: string): ActionPlan['parameters'] {
  let isExact = true;
  const args = JSON.parse(argsText, (_, value) => {
    if (typeof value === 'number' && !Number.isSafeInteger(value)) isExact = false;
    return value;
  });
  const isPlain = isExact && argsText.startsWith('{') && !Object.hasOwn(args, AS_TEXT);
  return isPlain ? args : { [AS_TEXT]: argsText };
}

/** The arguments of the call for which the gate made this action plan. */
export const argumentsOf = ({ parameters }: Pick<ActionPlan, 'parameters'>): unknown =>
  Object.hasOwn(parameters, AS_TEXT) ? JSON.parse(parameters[AS_TEXT] as string) : parameters;

/** Throws unless the terms are the ones that the action plan names. */
export function actionOf({ terms, files }: Papers): ActionPlan {
  try {
    const action = parseDocument<ActionPlan>(files[requestPaths(terms.request.requestId).action] as string);
    if (action.task_id === digestOf(terms)) return action;
  } catch {
    // Reported below, like any other change.
  }
  throw new ForewritError(
    'REQUEST-INVALID',
    'this request has been changed since the gate wrote it. Do not approve it',
  );
}

/** A copy of the bundle, whose new artifacts lapse when the request does. */
export function bundleOf({ terms, files }: Pick<Papers, 'terms' | 'files'>, clock: Clock): RequestBundle {
  const { requestId, expires } = terms.request;
  const lifetimeSeconds = (Date.parse(expires) - clock.now()) / 1000;
  return new RequestBundle({ ...files }, { requestId, policyVersion: POLICY_VERSION, lifetimeSeconds, clock });
}

export function missingSeats({ terms, given }: Papers): Seat[] {
  const open = terms.seats.filter((seat) => !given.some(({ role }) => role === seat.role));
  return keeping(open, (name) => !given.some(({ approver }) => approver === name));
}

export function describe(papers: Papers): PendingRequest & { approval: Progress } {
  const action = actionOf(papers);
  const { request, profile, preview, run } = papers.terms;
  const { resource_id: resource, expected_pre_version: before, expected_post_version: after } = action.state_binding;
  const progress = { given: papers.given, missing: missingSeats(papers) };
  return {
    ...request,
    args: argumentsOf(action),
    approval: { profile, resource, versions: [before, after], preview, run, ...progress },
  };
}

/** Whose key this is, and the seats that they can take. Throws if there are none. */
export function placeOf(papers: Papers, key: string, role?: string): { name: string; seats: Seat[] } {
  const [name] = Object.entries(papers.terms.keys).find((entry) => entry[1] === key) ?? [];
  const missing = missingSeats(papers);
  const seats = name === undefined ? [] : seatsFor(missing, name).filter((seat) => seat.role === (role ?? seat.role));
  if (name !== undefined && seats.length > 0) return { name, seats };
  const needed = missing.length > 0 ? `It needs ${listSeats(missing)}` : 'It needs no more approvals';
  if (papers.given.some(({ approver }) => approver === name)) {
    throw new ForewritError(
      'ALREADY-APPROVED',
      `${name} has approved this request, and one person fills one role. ${needed}`,
    );
  }
  const problem =
    name === undefined
      ? 'this key holds no role in this request. Its agent, subject and delegates never do'
      : `${name} cannot take ${role ?? 'a role'} in this request`;
  throw new ForewritError('NOT-AN-APPROVER', `${problem}. ${needed}`);
}

export async function signAnswer(
  papers: Papers,
  signer: Signer,
  role: string | undefined,
  clock: Clock,
): Promise<ApproverAnswer> {
  actionOf(papers);
  const { request, profile, preview, deployment, authorization, epoch } = papers.terms;
  const issued = Math.floor(clock.now());
  if (!(issued < Date.parse(request.expires))) {
    throw new ForewritError('REQUEST-STALE', `this request lapsed at ${request.expires}. Let the agent ask again`);
  }
  const { name, seats } = placeOf(papers, signer.publicKey, role);
  const bundle = bundleOf(papers, clock);
  const approvals: ApproverAnswer['approvals'] = [];
  for (const seat of seats) {
    const claims = { role: roleId(profile, seat.role), summary: preview?.summary };
    const files = await bundle.addApproval({ id: partyId(name), signer }, claims);
    const [document, signature] = Object.values(asTexts(files)) as [string, string];
    approvals.push({ role: seat.role, document, signature });
  }
  const artifact = await signArtifact(dispatchCore(), signer, {
    kind: 'override',
    payload: { request: request.requestId, binding: bundle.binding.action_sha256, decision: 'approve', epoch },
    deployment,
    authorization,
    issued,
    expires: issued + OVERRIDE_LIFETIME_MS,
  });
  return { '@format': ANSWER_FORMAT, artifact, approvals };
}
