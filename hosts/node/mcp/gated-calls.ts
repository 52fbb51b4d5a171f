// Tool calls, resource reads and prompt fetches. The server hears of one only from inside the gate's handler, and
// then hears the gate's own copy of the arguments.
import { Reason } from '../../../core/codes.js';
import { forModel, withProjection } from '../adapters/wording.js';
import type { Handler, HandlerContext } from '../gate/flight.js';
import type { Gate } from '../gate/gate.js';
import { type CallResult, NoEffect } from '../gate/results.js';
import { type Catalog, sameTool, type Tool } from './catalog.js';
import { ErrorCode, errorReply, type Fields, fieldsOf, type Message, type Request, revisionOf } from './jsonrpc.js';
import { promptOperation, readOperation, resumeTool, unknownOperation } from './names.js';
import { isFinished, toolError, Unfinished } from './replies.js';
import { Rounds, type Turn } from './rounds.js';
import { type Received, Unanswered, type Upstream } from './upstream.js';

export const GATED_METHODS = ['tools/call', 'resources/read', 'prompts/get'];

const NOT_REVIEWED =
  'The call has not run: this tool is unknown here, or is new or changed and a person has yet to review it. ' +
  'Use only the tools that are listed, or tell the user.';

const NOT_WAITING =
  'Nothing has run now: no request of this server waits under that id. It may have run already, or expired. ' +
  'Check before you make the call again.';

const NOT_OURS =
  'Nothing has run: that request is for another server, or for a tool that has changed since. ' +
  'Use the tool that the waiting reply named, or tell the user.';

export interface Caller {
  agent: string;
  session: string;
}

/** One call through the gate. `turn` is the latest of its rounds. */
interface Exchange {
  turn: Turn;
  reply?: Message | Buffer;
}

export class GatedCalls {
  readonly #rounds = new Rounds();
  /** The signal is the one thing of a call's own that reaches its handler. */
  readonly #exchanges = new WeakMap<AbortSignal, Exchange>();

  constructor(
    private readonly gate: Gate,
    private readonly upstream: Upstream,
    private readonly catalog: Catalog,
    private readonly caller: Caller,
  ) {}

  /** For the operations that may run now. */
  handlers(): [string, Handler][] {
    const { prefix, usable } = this.catalog;
    const plain = (method: string) => (args: Fields, context: HandlerContext) =>
      this.#forward(method, args, args, context);
    const tool = (args: Fields, context: HandlerContext) => {
      const pin = this.catalog.usable.get(context.operation);
      if (!pin) throw new NoEffect('the tool has changed');
      return this.#forward('tools/call', { name: pin.tool.name, arguments: args }, args, context, pin.tool);
    };
    return [
      [readOperation(prefix), plain('resources/read')],
      [promptOperation(prefix), plain('prompts/get')],
      ...[...usable.keys()].map((operation): [string, Handler] => [operation, tool]),
    ];
  }

  async handle(turn: Turn): Promise<void> {
    const { id, params = {} } = turn.request;
    if (params.requestState !== undefined || params.inputResponses !== undefined) {
      if (this.#rounds.answer(turn)) return;
      await this.recordRefusal();
      const problem = 'Forewrit did not forward this: it answers no open question about this very request.';
      return turn.reply(errorReply(id, ErrorCode.INVALID_PARAMS, problem));
    }
    const exchange: Exchange = { turn };
    this.#exchanges.set(turn.signal, exchange);
    const result = await this.#submit(turn);
    exchange.turn.reply(exchange.reply ?? this.#refusal(exchange.turn.request, result));
  }

  /** Leaves a receipt for a line that was not forwarded. */
  async recordRefusal(): Promise<void> {
    await this.gate.call(unknownOperation(this.catalog.prefix), {}, this.caller);
  }

  abandon(): void {
    this.#rounds.abandon();
  }

  #submit({ request: { method, params = {} }, signal }: Turn): Promise<CallResult> {
    const { prefix } = this.catalog;
    const { name, uri, arguments: args } = params;
    const options = { ...this.caller, signal };
    if (method === 'resources/read') return this.gate.call(readOperation(prefix), { uri }, options);
    if (method === 'prompts/get') return this.gate.call(promptOperation(prefix), { name, arguments: args }, options);
    if (name === resumeTool(prefix)) return this.gate.resume(fieldsOf(args).requestId as string, options);
    return this.gate.call(this.catalog.operationOf(name as string) ?? unknownOperation(prefix), args ?? {}, options);
  }

  async #forward(method: string, judged: Fields, args: Fields, context: HandlerContext, tool?: Tool): Promise<void> {
    const exchange = this.#exchanges.get(context.signal as AbortSignal) as Exchange;
    let received = await this.#send(exchange.turn, method, judged, tool).catch((error) => {
      throw error instanceof Unanswered && !error.wasSent ? new NoEffect(error.message) : error;
    });
    while (received.message.result?.resultType === 'input_required') {
      const { requestState } = received.message.result;
      const verdictNow = (): string => this.gate.check(context.operation, args, this.caller).verdict;
      const wasHeld = verdictNow() === 'ask';
      exchange.turn = await this.#rounds.ask(exchange.turn, received.message.result);
      // An `ask` from before the question is the one that a person lifted. Nobody has seen a later one.
      const isPermitted = (wasHeld ? ['allow', 'ask'] : ['allow']).includes(verdictNow());
      const hasChanged = tool && !sameTool(tool, this.catalog.usable.get(context.operation)?.tool ?? null);
      if (!isPermitted || hasChanged) throw new Unanswered('it is no longer permitted');
      const { inputResponses } = exchange.turn.request.params ?? {};
      received = await this.#send(exchange.turn, method, { ...judged, inputResponses, requestState }, tool);
    }
    const { request } = exchange.turn;
    const { result, error } = received.message;
    // A read or a prompt that was resumed through the tool must come back in a tool's form.
    const asText = () => toolReply(request, { content: [{ type: 'text', text: JSON.stringify(result) }] });
    exchange.reply = request.method === method || !result ? received.bytes : asText();
    if (error || !isFinished(result)) throw new Unfinished(undefined);
  }

  /** Of the client's own parameters, only these two go along. They say how to reply, not what to do. */
  #send({ request: { id, params } }: Turn, method: string, judged: Fields, tool: Tool | undefined): Promise<Received> {
    return this.upstream.request({ id, method, params: { ...judged, _meta: params?._meta, task: params?.task } }, tool);
  }

  #refusal(request: Request, result: CallResult): Message {
    const text = this.#wording(request, result);
    if (request.method === 'tools/call') return toolReply(request, toolError(text));
    return errorReply(request.id, ErrorCode.REFUSED, text);
  }

  #wording({ method, params }: Request, result: CallResult): string {
    const resume = resumeTool(this.catalog.prefix);
    const { reason, cause } = result;
    if (cause instanceof Unanswered) return `No reply: ${cause.message}. ${forModel(result)}`;
    if (method !== 'tools/call') return forModel(result);
    if (reason === Reason.REQUEST_UNKNOWN) return withProjection(NOT_WAITING, result);
    const isHidden =
      reason === Reason.OPERATION_UNKNOWN || (reason === Reason.HANDLER_MISSING && this.catalog.isListed);
    if (!isHidden) return forModel(result, resume);
    return withProjection(params?.name === resume ? NOT_OURS : NOT_REVIEWED, result);
  }
}

const toolReply = (request: Request, result: Fields): Message => ({
  id: request.id,
  result: revisionOf(request) ? { ...result, resultType: 'complete' } : result,
});
