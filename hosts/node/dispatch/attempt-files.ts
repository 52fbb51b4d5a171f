// The private record of an attempt. Its beginning is stored before any provider is called, as a line and that line's
// signature, which say what was asked and not that it was approved. Its ending is stored last.
// Files and replies are in base64, since they need not be text.
import { hostname } from 'node:os';
import type { Files } from '../../portable/dispatch/judge.js';
import type { Outcome } from '../../portable/formats.js';
import type { Attempt } from './attempt.js';
import type { ExecutionDecision } from './formats.js';

const FORMAT = 'forewrit-attempt/1';

export interface Beginning {
  '@format': typeof FORMAT;
  id: string;
  requestId: string | null;
  time: string;
  dispatcher: { key: string; host: string; process: number };
  context: object | null;
  files: Record<string, string>;
}

/** It has the files too if no beginning could be stored. */
export interface Ending extends Beginning {
  /** Whether the nonce store was asked. Where this is absent, that is not known. */
  triedNonce?: boolean;
  effect: Outcome;
  detail: string | null;
  decision: ExecutionDecision;
  replies: object[];
}

export const beginningName = (attempt: string): string => `${attempt}.begun`;
export const endingName = (attempt: string): string => `${attempt}.ended`;
export const reviewName = (attempt: string, digest: string): string => `${attempt}.review-${digest}`;

export function beginningOf(attempt: Attempt, files: Files, time: string): Beginning {
  const readable = Object.entries(files).filter(
    (entry): entry is [string, Uint8Array] => entry[1] instanceof Uint8Array,
  );
  return {
    '@format': FORMAT,
    id: attempt.id,
    requestId: attempt.requestId,
    time,
    dispatcher: { key: attempt.options.signer.publicKey, host: hostname(), process: process.pid },
    context: attempt.live ?? null,
    files: Object.fromEntries(readable.map(([path, bytes]) => [path, Buffer.from(bytes).toString('base64')])),
  };
}

/** Undefined unless it is a file of this format. */
export function readAttemptFile<Stored extends Beginning>(bytes: Uint8Array | null): Stored | undefined {
  try {
    const stored = JSON.parse(
      Buffer.from(bytes ?? [])
        .toString()
        .split('\n', 1)[0] as string,
    );
    return stored['@format'] === FORMAT ? stored : undefined;
  } catch {
    return undefined;
  }
}

export const filesOf = ({ files }: Beginning): Files =>
  Object.fromEntries(Object.entries(files).map(([path, base64]) => [path, Buffer.from(base64, 'base64')]));

export const outboxName = (requestId: string | null, id: string): string => `${requestId ?? '_invalid'}.${id}`;
