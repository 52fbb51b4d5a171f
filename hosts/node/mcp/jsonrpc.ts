// The little of JSON-RPC and MCP that the proxy must understand. Every field is another program's word.
export type Id = string | number;

export type Fields = Record<string, unknown>;

export interface Message {
  id?: Id | null | undefined;
  method?: string;
  params?: Fields | undefined;
  result?: Fields;
  error?: Fields;
}

export type Request = Message & { id: Id; method: string };

export const ErrorCode = {
  PARSE: -32700,
  INVALID_REQUEST: -32600,
  METHOD_NOT_FOUND: -32601,
  INVALID_PARAMS: -32602,
  INTERNAL: -32603,
  /** Ours, outside the range that JSON-RPC reserves. */
  REFUSED: -31403,
} as const;

export const VERSION_KEY = 'io.modelcontextprotocol/protocolVersion';
export const CAPABILITIES_KEY = 'io.modelcontextprotocol/clientCapabilities';
export const CLIENT_KEY = 'io.modelcontextprotocol/clientInfo';

export const isObject = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const fieldsOf = (value: unknown): Fields => (isObject(value) ? value : {});

export const isId = (value: unknown): value is Id => typeof value === 'string' || Number.isSafeInteger(value);

/** From 2026-07-28 on, each request names its revision. Before that, none does. */
export function revisionOf({ params }: Message): string | undefined {
  const version = fieldsOf(params?._meta)[VERSION_KEY];
  return typeof version === 'string' ? version : undefined;
}

/** What a request of the proxy's own needs, to be of the same revision and client as `message`. */
export function envelopeOf(message: Message): Fields {
  if (!revisionOf(message)) return {};
  const meta = fieldsOf(message.params?._meta);
  return { _meta: Object.fromEntries([VERSION_KEY, CAPABILITIES_KEY, CLIENT_KEY].map((key) => [key, meta[key]])) };
}

export const encode = (message: Message): string => JSON.stringify({ jsonrpc: '2.0', ...message });

export const errorReply = (id: Id | null, code: number, message: string): Message => ({ id, error: { code, message } });

export function parseObject(bytes: Buffer): Fields | undefined {
  try {
    const value: unknown = JSON.parse(bytes.toString());
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
