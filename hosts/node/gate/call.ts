// Takes a call as the caller gave it, and fixes everything about it at that instant.
import { Reason } from '../../../core/codes.js';
import type { Judged } from '../../portable/authority.js';
import { ForewritError } from '../../portable/errors.js';
import type { Envelope, Request } from '../../portable/formats.js';
import { plainCopy } from './plain-copy.js';

const MAX_IDENTITY_LENGTH = 1024;

export interface CallOptions {
  /** Who is calling. A lease must name it. */
  agent: string;
  /** On whose behalf. */
  subject?: string | undefined;
  tenant?: string | undefined;
  /** Taints add up over the calls that share this. */
  session?: string | undefined;
  purpose?: string | undefined;
  /** The content that the call was derived from. */
  inputs?: readonly Envelope[] | undefined;
  signal?: AbortSignal | undefined;
}

export interface Call extends Judged {
  /** The gate's own copy. */
  args: unknown;
  signal: AbortSignal | undefined;
  /** What was wrong with the call, for its developer. */
  cause: unknown;
  /** The length of its inputs' JSON, which counts towards the limits like that of its arguments. */
  inputsLength?: number;
  /** The waiting request that it was recalled from. */
  resumes?: string;
}

/** Never throws: what cannot be taken makes a call that the core denies, and that still gets its receipt. */
export function takeCall(operation: unknown, args: unknown, options: CallOptions): Call {
  const call: Call = { request: {}, argsText: '', args: undefined, signal: undefined, cause: undefined };
  try {
    const { agent, subject, tenant, session, purpose, inputs, signal } = options ?? {};
    // First, so that a quarantine for tainted input holds whatever else is wrong.
    if (inputs !== undefined) takeInputs(call, inputs);
    takeIdentity(call, 'agent', agent ?? null);
    takeIdentity(call, 'operation', operation ?? null);
    if (purpose !== undefined) takeIdentity(call, 'purpose', purpose);
    if (session !== undefined) takeIdentity(call, 'session', session);
    if (subject !== undefined) takeIdentity(call, 'subject', subject);
    if (tenant !== undefined) takeIdentity(call, 'tenant', tenant);
    if (signal !== undefined && !(signal instanceof AbortSignal)) throw malformed('signal must be an AbortSignal');
    call.signal = signal;
    ({ value: call.args, text: call.argsText } = plainCopy(args === undefined ? {} : args));
  } catch (cause) {
    const isLimit =
      cause instanceof ForewritError &&
      (cause.code === Reason.ARGUMENTS_TOO_LARGE || cause.code === Reason.ARGUMENTS_TOO_DEEP);
    spoil(call, cause, isLimit ? cause.code : Reason.REQUEST_MALFORMED);
  }
  return call;
}

/** Turns an allow or an ask into a denial, because something that it depends on could not be read or stored. */
export function withhold(call: Call, cause: unknown, reason: string = Reason.EVIDENCE_UNAVAILABLE): void {
  call.request.withheld ??= reason;
  call.cause ??= cause;
}

/** Makes the call malformed. */
export function spoil(call: Call, cause: unknown, reason: string): void {
  call.request.fault ??= reason;
  call.cause ??= cause;
}

function takeIdentity(call: Call, field: keyof Request & (keyof CallOptions | 'operation'), value: unknown): void {
  const isText =
    typeof value === 'string' && value !== '' && value.length <= MAX_IDENTITY_LENGTH && value.isWellFormed();
  if (isText) call.request[field] = value;
  else spoil(call, malformed(`${field} must be text of 1 to 1,024 bytes`), Reason.REQUEST_MALFORMED);
}

/** What is not a list of envelopes stays something that is not, and the core quarantines it. */
function takeInputs(call: Call, inputs: unknown): void {
  try {
    const { value, text } = plainCopy(inputs);
    call.request.inputs = value;
    call.inputsLength = text.length;
  } catch {
    call.request.inputs = null;
  }
}

export const sizeOf = (call: Call): number => call.argsText.length + (call.inputsLength ?? 0);

const malformed = (message: string): Error => new ForewritError(Reason.REQUEST_MALFORMED, message);
