// A gate takes its handlers when it opens, but a framework gives a tool more with each call. This carries the one to
// the other, by the call's own signal, which is the only thing of the caller's that reaches a handler.
import { inspect } from 'node:util';
import { Reason } from '../../../core/codes.js';
import type { CallOptions } from '../gate/call.js';
import type { Handler, HandlerContext } from '../gate/flight.js';
import type { CallResult } from '../gate/results.js';

/** Any gate, whatever the types of its handlers. */
export interface AnyGate {
  call(operation: never, args: never, options: CallOptions): Promise<CallResult>;
}

export interface AdapterOptions extends Omit<CallOptions, 'signal'> {
  /** Gets every result, with what the model is not shown: the reason, the receipt and a waiting request's id. */
  onResult?: ((result: CallResult, operation: string) => void) | undefined;
}

type Run = (args: unknown) => unknown;

/** A handler may pass its signal on to a call of its own, so a run is for one operation. */
const runs = new WeakMap<AbortSignal, { operation: string; run: Run }>();

/** `unrelayed` serves a call that came to the gate some other way, such as `gate.resume`. */
export const relayHandler =
  (unrelayed: (args: unknown, context: HandlerContext) => unknown): Handler =>
  (args: unknown, context: HandlerContext) => {
    const relayed = context.signal && runs.get(context.signal);
    return relayed?.operation === context.operation ? relayed.run(args) : unrelayed(args, context);
  };

export async function relay(
  gate: AnyGate,
  operation: string,
  args: unknown,
  { onResult, ...identity }: AdapterOptions,
  given: AbortSignal | undefined,
  run: Run,
): Promise<CallResult> {
  // The framework's signal may be shared by many calls.
  const own = new AbortController();
  const abort = (): void => own.abort(given?.reason);
  if (given?.aborted) abort();
  given?.addEventListener('abort', abort);
  runs.set(own.signal, { operation, run });
  const result = await gate.call(operation as never, args as never, { ...identity, signal: own.signal });
  given?.removeEventListener('abort', abort);
  if (result.reason === Reason.HANDLER_MISSING) warnOnce(operation);
  // The tool may have run, so its result must reach the model whatever the listener throws, now or later.
  new Promise((resolve) => resolve(onResult?.(result, operation))).catch((error) =>
    process.emitWarning(error instanceof Error ? error : inspect(error)),
  );
  return result;
}

const warned = new Set<string>();

function warnOnce(operation: string): void {
  if (warned.has(operation)) return;
  warned.add(operation);
  process.emitWarning(`Forewrit has no handler for ${operation}. Open the gate with { handlers: handlersOf(...) }`);
}
