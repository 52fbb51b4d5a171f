// Providers over mutual TLS 1.3. Nothing here follows a redirect, retries, or reads a proxy from the environment.
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { createSecureContext } from 'node:tls';
import { MAX_FILE_BYTES } from '../../portable/dispatch/judge.js';
import { sha256Hex } from '../digest.js';
import { readBody } from './body.js';
import type { ProviderRecord } from './formats.js';
import type { Message, Reply, Route, Routes } from './route.js';
import { Stop } from './stop.js';

/** Below the five seconds after which many servers close a connection, so that an action is not sent into one that is closing. */
const IDLE_MS = 4000;
const DEFAULT_MAX_REPLY_BYTES = 64 << 10;

export interface RemoteOptions {
  /** The PEM file that the provider registry names, if there is one. */
  tlsFile(name: string): Uint8Array | string | undefined;
  maxReplyBytes?: number | undefined;
}

/** Keeps connections open between dispatches, until `close`. */
export function remoteRoutes({
  tlsFile,
  maxReplyBytes = DEFAULT_MAX_REPLY_BYTES,
}: RemoteOptions): Routes & { close(): void } {
  const agents = new Map<string, { material: string; agent: Agent }>();
  const limit = Math.min(maxReplyBytes, MAX_FILE_BYTES);

  function agentFor(provider: ProviderRecord, name: string): Agent {
    const [ca, cert, key] = [provider.ca_file, provider.client_cert_file, provider.client_key_file].map((file) => {
      const pem = tlsFile(file);
      // With no authority of its own, TLS would trust the public ones.
      if (pem?.length) return Buffer.from(pem);
      throw new Stop(
        'INSUFFICIENT_DATA',
        'provider_tls_material_missing',
        `there is no TLS file ${JSON.stringify(file)}`,
      );
    }) as [Buffer, Buffer, Buffer];
    const material = [ca, cert, key].map(sha256Hex).join();
    const known = agents.get(name);
    if (known?.material === material) return known.agent;
    const secureContext = createSecureContext({ ca, cert, key, minVersion: 'TLSv1.3' });
    // One that is replaced finishes what it has under way, and its connections then idle out.
    const agent = new Agent({ secureContext, rejectUnauthorized: true, keepAlive: true, timeout: IDLE_MS });
    agents.set(name, { material, agent });
    return agent;
  }

  function routes(provider: ProviderRecord, name: string): Route {
    const agent = agentFor(provider, name);
    const [observer, executor] = [provider.observer_url, provider.executor_url].map((url) => {
      if (!URL.canParse(url)) throw new Stop('FAIL', 'provider_url_unusable');
      return new URL(url);
    }) as [URL, URL];
    return {
      observe: (message, signal) => post(observer, agent, message, signal, limit),
      execute: (message, signal) => post(executor, agent, message, signal, limit),
    };
  }

  function close(): void {
    for (const { agent } of agents.values()) agent.destroy();
    agents.clear();
  }
  return Object.assign(routes, { close });
}

async function post(
  url: URL,
  agent: Agent,
  { body, headers }: Message,
  signal: AbortSignal,
  limit: number,
): Promise<Reply> {
  signal.throwIfAborted();
  const outgoing = request(url, { method: 'POST', agent, headers });
  // The `signal` option does the same, at the cost of watching the whole stream.
  signal.addEventListener('abort', () => outgoing.destroy(signal.reason));
  // One promise, because an error of the connection must count until the whole reply is here.
  const [response, received] = await new Promise<[IncomingMessage, Buffer | undefined]>((resolve, reject) => {
    outgoing.on('response', (reply) => readBody(reply, limit).then((bytes) => resolve([reply, bytes]), reject));
    outgoing.on('error', reject).end(body);
  });
  const status = response.statusCode as number;
  if (received)
    return { status, body: received, signature: response.headers['aidefend-signature'] as string | undefined };
  outgoing.destroy();
  // A refusal is a refusal, however long its explanation.
  if (status >= 300) return { status };
  throw new Stop('ERROR', 'provider_response_exceeds_signed_cap');
}
