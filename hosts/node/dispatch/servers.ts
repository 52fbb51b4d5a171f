// An observer or an executor behind mutual TLS 1.3. Whoever holds a certificate from `ca` may call it.
import type { IncomingMessage } from 'node:http';
import { createServer, type Server } from 'node:https';
import { MAX_FILE_BYTES } from '../../portable/dispatch/judge.js';
import { ForewritError } from '../../portable/errors.js';
import type { Awaitable } from '../ports.js';
import { readBody } from './body.js';
import { answerExecution, answerObservation, type ExecutorOptions, type ObserverOptions } from './provider.js';
import type { Message, Reply } from './route.js';

export interface ServerOptions {
  /** In PEM. `ca` should have certified dispatchers and nobody else. */
  tls: { ca: string | Buffer; cert: string | Buffer; key: string | Buffer };
  /** Hears what the provider's function threw. The dispatcher is told only 500. */
  onError?(error: unknown): void;
}

/** Call `listen` on it. */
export const observerServer = (options: ObserverOptions & ServerOptions): Server =>
  serve(options, (message) => answerObservation(options, message));

/** `policyVersion` is that of the gate policy in force, which a receipt must name and a request does not. */
export function executorServer(
  options: ExecutorOptions & ServerOptions & { policyVersion(): Awaitable<string> },
): Server {
  return serve(options, async (message) => answerExecution(options, message, await options.policyVersion()));
}

function serve({ tls, onError = console.error }: ServerOptions, answer: (message: Message) => Promise<Reply>): Server {
  if (!tls.ca?.length)
    throw new ForewritError('OPTION-INVALID', 'tls.ca must hold the authority that certifies dispatchers');
  const strict = { minVersion: 'TLSv1.3', requestCert: true, rejectUnauthorized: true } as const;
  return createServer({ ...tls, ...strict }, async (request, response) => {
    const { status, body, signature } = await replyTo(request, answer).catch((error): Reply => {
      onError(error);
      return { status: 500 };
    });
    response.statusCode = status;
    if (signature) response.setHeader('Aidefend-Signature', signature).setHeader('Content-Type', 'application/json');
    response.end(body);
  });
}

async function replyTo(request: IncomingMessage, answer: (message: Message) => Promise<Reply>): Promise<Reply> {
  if (request.method !== 'POST') return { status: 405 };
  const body = await readBody(request, MAX_FILE_BYTES);
  return body ? answer({ body, headers: request.headers }) : { status: 413 };
}
