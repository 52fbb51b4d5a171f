const encoder = new TextEncoder();
const decoder = new TextDecoder();

export const toUtf8 = (text: string): Uint8Array<ArrayBuffer> => encoder.encode(text);

export const fromUtf8 = (bytes: Uint8Array): string => decoder.decode(bytes);

export const parseUtf8 = <Value>(bytes: Uint8Array): Value => JSON.parse(decoder.decode(bytes));
