// The verifier as a fetch handler, for any runtime that has Request, Response and WebAssembly.
import { Fault } from '../../core/codes.js';
import { concat } from '../portable/bytes.js';
import { ForewritError } from '../portable/errors.js';
import { checkProof } from '../portable/proof.js';
import { checkPortably } from '../portable/signatures.js';
import type { Trust } from '../portable/trust.js';
import { checkLog, openTrust, type TrustOptions } from '../portable/verify-log.js';

const MAX_PROOF_BYTES = 1 << 20;
const DEFAULT_MAX_LOG_BYTES = 64 << 20;
const MAX_CHECKPOINTS = 64;

/** Anything else is the operator's fault, such as an unusable trust file. */
const STATUS_OF: Record<string, number> = {
  'CHECKPOINT-INVALID': 400,
  'NOT-FOUND': 404,
  'METHOD-NOT-ALLOWED': 405,
  'BODY-TOO-LARGE': 413,
  [Fault.TOO_LONG]: 413,
};

export interface VerifierOptions extends TrustOptions {
  /** core.wasm, compiled: workerd compiles nothing at run time. */
  module: WebAssembly.Module;
  /** A longer log is refused. Memory does not grow with it. By default 64 MiB. */
  maxLogBytes?: number | undefined;
}

/** Answers `POST …/proof` and `POST …/log` with a verdict, always against the trust that is given here. */
export function createVerifier(options: VerifierOptions): { fetch(request: Request): Promise<Response> } {
  const { module, maxLogBytes = DEFAULT_MAX_LOG_BYTES } = options;
  if (!(maxLogBytes >= 1)) throw new ForewritError('OPTION-INVALID', 'maxLogBytes must be a number from 1');
  // Not a promise: one that a cancelled request left unsettled would hold up every later request.
  let trust: Trust | undefined;

  async function judge(request: Request): Promise<object> {
    const { pathname, searchParams } = new URL(request.url);
    const subject = pathname.split('/').at(-1);
    if (subject !== 'proof' && subject !== 'log')
      throw new ForewritError('NOT-FOUND', 'post a proof to /proof, or a log to /log');
    if (request.method !== 'POST') throw new ForewritError('METHOD-NOT-ALLOWED', `post the ${subject} as the body`);
    trust ??= await openTrust({ module, check: checkPortably }, options);
    if (subject === 'proof') return checkProof(trust, await whole(limitedBody(request, MAX_PROOF_BYTES)));
    const quick = ['', '1', 'true'].includes(searchParams.get('quick') as string);
    const files = { body: limitedBody(request, maxLogBytes) };
    return { ...(await checkLog(trust, { files, checkpoints: checkpointsOf(request), quick })), quick };
  }

  return {
    async fetch(request) {
      try {
        return answer(await judge(request), 200);
      } catch (error) {
        if (!(error instanceof ForewritError)) throw error;
        return answer({ error: { code: error.code, message: error.message } }, STATUS_OF[error.code] ?? 500);
      }
    },
  };
}

function answer(body: object, status: number): Response {
  const headers = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' };
  return Response.json(body, { status, headers: status === 405 ? { ...headers, allow: 'POST' } : headers });
}

async function* limitedBody({ body, headers }: Request, limit: number): AsyncGenerator<Uint8Array> {
  const tooLarge = (): Error => new ForewritError('BODY-TOO-LARGE', `the body is over the limit of ${limit} bytes`);
  if (Number(headers.get('content-length')) > limit) throw tooLarge();
  let length = 0;
  for await (const chunk of body ?? []) {
    length += chunk.length;
    if (length > limit) throw tooLarge();
    yield chunk;
  }
}

async function whole(chunks: AsyncIterable<Uint8Array>): Promise<Uint8Array> {
  const parts: Uint8Array[] = [];
  for await (const chunk of chunks) parts.push(chunk);
  return concat(parts);
}

function checkpointsOf({ headers }: Request): Uint8Array[] {
  const encoded = headers.get('forewrit-checkpoint')?.split(',') ?? [];
  if (encoded.length > MAX_CHECKPOINTS)
    throw new ForewritError('CHECKPOINT-INVALID', `a request may have at most ${MAX_CHECKPOINTS} checkpoints`);
  try {
    return encoded.map((text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0)));
  } catch {
    throw new ForewritError('CHECKPOINT-INVALID', "Forewrit-Checkpoint must be the checkpoint's file in base64");
  }
}
