// Reads a client's line so that it has one meaning. A request is never passed on as it came: it is written afresh
// from what was understood, so no other parser can find another call in it.
import type { Core } from '../../portable/core.js';
import { ErrorCode, errorReply, type Fields, isId, isObject, type Message } from './jsonrpc.js';

const REPLY_MEMBERS = ['jsonrpc', 'id', 'result', 'error'];

export type ClientLine =
  | { kind: 'message'; message: Message & { method: string } }
  | { kind: 'reply'; message: Message }
  | { kind: 'refused'; reply: Message };

export function readClientLine(core: Core, bytes: Buffer): ClientLine {
  let value: unknown;
  const refused = (code: number, why: string): ClientLine => {
    const id = isObject(value) && 'method' in value && isId(value.id) ? value.id : null;
    return { kind: 'refused', reply: errorReply(id, code, `Forewrit did not forward this: ${why}.`) };
  };
  try {
    value = JSON.parse(bytes.toString());
  } catch {
    // The core says what is wrong with it.
  }
  // With these members alone it is no request to any parser, so a reply keeps its bytes.
  if (isObject(value) && isReply(value)) return { kind: 'reply', message: value };
  try {
    core.run('canonicalize', bytes);
  } catch (error) {
    const code = value === undefined ? ErrorCode.PARSE : ErrorCode.INVALID_PARAMS;
    return refused(code, withMember((error as Error).message, bytes));
  }
  if (Array.isArray(value)) return refused(ErrorCode.INVALID_REQUEST, 'it is a batch; send one message a line');
  if (!isObject(value)) return refused(ErrorCode.INVALID_REQUEST, 'it is not a JSON-RPC message');
  const { jsonrpc, id, method, params } = value;
  if (jsonrpc !== '2.0' || typeof method !== 'string' || !(id === undefined || isId(id)))
    return refused(ErrorCode.INVALID_REQUEST, 'it is not a JSON-RPC 2.0 request');
  if (params !== undefined && !isObject(params)) return refused(ErrorCode.INVALID_PARAMS, 'params is not an object');
  return { kind: 'message', message: { id, method, params } };
}

const isReply = (value: Fields): boolean =>
  ('result' in value || 'error' in value) && Object.keys(value).every((key) => REPLY_MEMBERS.includes(key));

/** The core gives only the offset of a value that it refuses, and a model needs the name. */
function withMember(problem: string, bytes: Buffer): string {
  const offset = Number(/(?:integer|number).*at byte (\d+)/.exec(problem)?.[1]);
  const before = offset > 0 ? bytes.toString('utf8', Math.max(0, offset - 512), offset) : '';
  const name = /"([^"\\]{1,128})"\s*:[^"{}]*$/.exec(before)?.[1];
  return name === undefined ? problem : `in ${JSON.stringify(name)}, ${problem}`;
}
