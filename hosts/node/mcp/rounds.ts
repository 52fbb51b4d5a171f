// From 2026-07-28 a server asks the user by ending the request, and the client sends it again with the answers.
// Those rounds are one call under one receipt, as they are in earlier revisions. The client holds only a ticket, good
// for one retry of that very request, so it can neither forge the server's state nor stretch an approval.
import { isDeepStrictEqual } from 'node:util';
import { randomHex } from '../../portable/bytes.js';
import type { Fields, Message, Request } from './jsonrpc.js';
import { Unanswered } from './upstream.js';

const ANSWER_WITHIN_MS = 10 * 60_000;

/** A client's request, from its arrival to its reply. */
export interface Turn {
  request: Request;
  signal: AbortSignal;
  /** Only the first reply is sent. */
  reply(message: Message | Buffer): void;
}

const subjectOf = ({ method, params }: Request): unknown[] => [method, params?.name, params?.uri, params?.arguments];

export class Rounds {
  readonly #parked = new Map<string, { request: Request; settle(next: Turn | undefined): void }>();

  /** Passes the server's question on, and gives the turn that brings the answers. */
  ask(turn: Turn, question: Fields): Promise<Turn> {
    const ticket = `forewrit-${randomHex(16)}`;
    return new Promise((resolve, reject) => {
      const settle = (next: Turn | undefined): void => {
        clearTimeout(timer);
        this.#parked.delete(ticket);
        if (next) resolve(next);
        else reject(new Unanswered("the server's question was not answered"));
      };
      const timer = setTimeout(settle, ANSWER_WITHIN_MS);
      this.#parked.set(ticket, { request: turn.request, settle });
      turn.reply({ id: turn.request.id, result: { ...question, requestState: ticket } });
    });
  }

  /** False unless the turn continues a call that is waiting for it. */
  answer(turn: Turn): boolean {
    const parked = this.#parked.get(turn.request.params?.requestState as string);
    if (!parked || !isDeepStrictEqual(subjectOf(parked.request), subjectOf(turn.request))) return false;
    parked.settle(turn.signal.aborted ? undefined : turn);
    return true;
  }

  abandon(): void {
    for (const { settle } of [...this.#parked.values()]) settle(undefined);
  }
}
