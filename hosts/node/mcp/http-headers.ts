// The headers of Streamable HTTP: those that the person gives, and those that must repeat what the body says.
import { validateHeaderName, validateHeaderValue } from 'node:http';
import { ForewritError } from '../../portable/errors.js';
import { type Fields, fieldsOf, type Message, revisionOf } from './jsonrpc.js';

export type Headers = Record<string, string>;

const VARIABLE = /\$\{(\w+)\}|\$([A-Z_]\w*)/g;

export const variablesIn = (header: string): string[] =>
  [...header.matchAll(VARIABLE)].map(([, braced, bare]) => (braced ?? bare) as string);

/** Each is `Name: value`. `$NAME` in a value is read from the environment, which keeps a token out of the command. */
export function readHeaders(given: string[]): Headers {
  const variable = (_: string, braced?: string, bare?: string): string => {
    const value = process.env[(braced ?? bare) as string];
    if (value) return value;
    throw new ForewritError('USAGE', `--header needs the environment variable ${braced ?? bare}, which is not set`);
  };
  return Object.fromEntries(
    given.map((header) => {
      const [, name = '', template = ''] = /^([^:]*):(.*)$/s.exec(header) ?? [];
      const value = template.replace(VARIABLE, variable).trim();
      try {
        validateHeaderName(name);
        validateHeaderValue(name, value);
      } catch {
        throw new ForewritError('USAGE', "write each --header on one line, as 'Name: value'");
      }
      return [name.toLowerCase(), value];
    }),
  );
}

/** From the judged message, so that nothing between here and the server can be told something else. */
export function mirroredHeaders(message: Message, tool: Fields | undefined): Headers {
  const revision = revisionOf(message);
  if (revision === undefined) return {};
  const { name, uri, taskId, arguments: args } = message.params ?? {};
  const subject = message.method === 'resources/read' ? uri : message.method?.startsWith('tasks/') ? taskId : name;
  const headers: Headers = { 'mcp-protocol-version': asHeader(revision), 'mcp-method': message.method as string };
  if (typeof subject === 'string') headers['mcp-name'] = asHeader(subject);
  mirrorArguments(tool?.inputSchema, args, headers);
  return headers;
}

function mirrorArguments(schema: unknown, value: unknown, headers: Headers): void {
  const { 'x-mcp-header': name, properties } = fieldsOf(schema);
  if (typeof name === 'string' && ['string', 'number', 'boolean'].includes(typeof value))
    headers[`mcp-param-${name}`] = asHeader(String(value));
  for (const [key, member] of Object.entries(fieldsOf(value)))
    mirrorArguments(fieldsOf(properties)[key], member, headers);
}

function asHeader(text: string): string {
  const isPlain = /^[\x20-\x7e]+$/.test(text) && text === text.trim() && !text.startsWith('=?base64?');
  return isPlain ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;
}
