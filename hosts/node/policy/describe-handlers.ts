// The part of a change that concerns code: handler modules, their bundle, and pinned tool definitions.
import { isDeepStrictEqual } from 'node:util';
import { grouped } from '../../portable/counted.js';
import type { Draft, Operation, PinnedServer } from '../../portable/payloads.js';
import { sha256Hex } from '../digest.js';

type Handler = Operation['handler'];

export function describeHandler(handler: NonNullable<Handler>): string {
  if ('tool' in handler) return `runs the MCP tool ${handler.tool}`;
  return `runs ${handler.module}${handler.export === 'default' ? '' : `#${handler.export}`}`;
}

export function handlerChanges(before: Handler, after: Handler): string[] {
  if (isDeepStrictEqual(before, after)) return [];
  if (!after) return ['now runs code that is not measured'];
  if (before && 'tool' in before && 'tool' in after)
    return differences('tool', JSON.parse(before.tool), JSON.parse(after.tool));
  return [`now ${describeHandler(after)}`];
}

export const describeServer = ({ instructions }: PinnedServer): string =>
  instructions === undefined ? 'gives no instructions' : `tells the model ${JSON.stringify(instructions)}`;

export const serverChanges = (before: PinnedServer, after: PinnedServer): string[] =>
  differences('server', before, after);

const isObject = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Each member that differs, in full. Keys are the server's text, so an odd one is quoted. */
function differences(path: string, before: unknown, after: unknown): string[] {
  if (isDeepStrictEqual(before, after)) return [];
  if (!isObject(before) || !isObject(after)) {
    return [`${path} was ${JSON.stringify(before) ?? 'absent'} and is now ${JSON.stringify(after) ?? 'absent'}`];
  }
  const [was, is] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...was.keys(), ...is.keys()])].flatMap((key) =>
    differences(`${path}.${/^[\w$-]+$/.test(key) ? key : JSON.stringify(key)}`, was.get(key), is.get(key)),
  );
}

/** A draft that has not been measured says nothing of its code. */
export function codeLines(before: Draft['modules'], after: Draft['modules']): string[] {
  return Object.entries(after ?? {})
    .filter(([name, code]) => before?.[name] !== code)
    .map(([name, code]) => {
      const size = grouped(Buffer.byteLength(code));
      return `${before?.[name] === undefined ? '+' : '~'} code of the handlers: ${size} bytes, SHA-256 ${sha256Hex(code)}`;
    });
}
