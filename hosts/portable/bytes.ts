export const NEWLINE = 0x0a;

const encoder = new TextEncoder();
const decoder = new TextDecoder();

export const toUtf8 = (text: string): Uint8Array<ArrayBuffer> => encoder.encode(text);

export const fromUtf8 = (bytes: Uint8Array): string => decoder.decode(bytes);

export const parseUtf8 = <Value>(bytes: Uint8Array): Value => JSON.parse(decoder.decode(bytes));

/** Not `Uint8Array.fromHex`, since an auditor's browser may be older than that. The text must be hexadecimal. */
export function fromHex(hex: string): Uint8Array<ArrayBuffer> {
  const nibble = (at: number): number => (hex.charCodeAt(at) & 15) + (hex.charCodeAt(at) >> 6) * 9;
  const bytes = new Uint8Array(hex.length >> 1);
  for (let i = 0; i < bytes.length; i++) bytes[i] = (nibble(2 * i) << 4) | nibble(2 * i + 1);
  return bytes;
}

export const toHex = (bytes: Uint8Array): string =>
  Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');

export const randomHex = (byteCount: number): string => toHex(crypto.getRandomValues(new Uint8Array(byteCount)));

export function concat(parts: Uint8Array[]): Uint8Array<ArrayBuffer> {
  const joined = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}
