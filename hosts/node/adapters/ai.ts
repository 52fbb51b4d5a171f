// `forewrit/ai`: the gate inside the `execute` of each tool of the Vercel AI SDK. It imports nothing from the SDK.
import { PassThrough } from 'node:stream';
import { isGeneratorFunction } from 'node:util/types';
import { ForewritError } from '../../portable/errors.js';
import type { Handler } from '../gate/flight.js';
import type { CallResult } from '../gate/results.js';
import { type AdapterOptions, type AnyGate, relay, relayHandler } from './relay.js';
import { forModel } from './wording.js';

export { type AdapterOptions, forModel };

/** Each is an operation of the same name. */
export type Tools = Record<string, { execute?: ((input: never, options: never) => unknown) | undefined }>;

type Execute = (input: unknown, options: { abortSignal?: AbortSignal | undefined }) => unknown;

/** What a gated tool throws when it has no value. The SDK shows the model its message, which is safe to show. */
export class GateRefusal extends Error {
  override readonly name: string = 'GateRefusal';
  readonly #result: CallResult;

  constructor(result: CallResult) {
    super(forModel(result));
    this.#result = result;
  }

  /** For your own code. It is not serialized. */
  get result(): CallResult {
    return this.#result;
  }
}

/** The `handlers` for `openGate`. `toolsContext` is the SDK's, for the calls that do not come through the SDK. */
export function handlersOf<Set extends Tools>(
  tools: Set,
  { toolsContext }: { toolsContext?: Partial<Record<keyof Set, unknown>> } = {},
): Record<keyof Set & string, Handler> {
  const handlers = executors(tools).map(([name, execute]) => [
    name,
    relayHandler((input, { receiptId, signal }) => {
      const options = { toolCallId: receiptId, messages: [], abortSignal: signal, context: toolsContext?.[name] };
      return finalOutput(execute(input, options));
    }),
  ]);
  return Object.fromEntries(handlers);
}

/** The same tools, each of which runs only when the gate allows it. It is cheap: call it for each conversation. */
export function gateTools<Set extends Tools>(gate: AnyGate, tools: Set, options: AdapterOptions): Set {
  const gated = executors(tools).map(([name, execute]) => {
    const call = async (...[input, context, onOutput]: [...Parameters<Execute>, ((output: unknown) => void)?]) => {
      const run = (judged: unknown) => finalOutput(execute(judged, context), onOutput);
      const result = await relay(gate, name, input, options, context?.abortSignal, run);
      if (result.status !== 'completed') throw new GateRefusal(result);
      return result.value;
    };
    const plain: Execute = (input, context) => call(input, context);
    const streaming: Execute = (input, context) => outputsOf((onOutput) => call(input, context, onOutput));
    return [name, { ...tools[name], execute: isGeneratorFunction(tools[name]?.execute) ? streaming : plain }];
  });
  return Object.fromEntries(gated);
}

function executors(tools: Tools): [string, Execute][] {
  return Object.entries(tools).map(([name, tool]) => {
    if (typeof tool.execute === 'function') return [name, tool.execute.bind(tool) as Execute];
    throw new ForewritError(
      'HANDLER-INVALID',
      `the tool ${JSON.stringify(name)} has no execute, so the gate cannot stand before it. Give it to the SDK separately`,
    );
  });
}

/** A tool that streams is run to its end inside the handler, so that its outcome is the real one. */
async function finalOutput(given: unknown, onOutput?: (output: unknown) => void): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(given))) return given;
  let last: unknown;
  for await (last of given as AsyncIterable<unknown>) onOutput?.(last);
  return last;
}

async function* outputsOf(call: (onOutput: (output: unknown) => void) => Promise<unknown>): AsyncGenerator<unknown> {
  const outputs = new PassThrough({ objectMode: true });
  const final = call((output) => outputs.write({ output })).finally(() => outputs.end());
  final.catch(() => {});
  let last: unknown;
  for await ({ output: last } of outputs) yield last;
  // A measured handler runs in the tool's place, and streams nothing.
  if ((await final) !== last) yield await final;
}
