import { ForewritError } from '../../portable/errors.js';

/** A file that the person gave, or that `forewrit view` serves. It can be sent to a worker. */
export interface Source {
  path: string;
  size: number;
  content: Blob | { url: string };
}

const CHUNK_BYTES = 4 << 20;
const MAX_WHOLE_BYTES = 64 << 20;

export async function readRange(source: Source, start: number, end: number): Promise<Uint8Array<ArrayBuffer>> {
  const { content, path } = source;
  try {
    if (content instanceof Blob) return new Uint8Array(await content.slice(start, end).arrayBuffer());
    const response = await fetch(`${content.url}&start=${start}&end=${Math.min(end, source.size)}`);
    if (!response.ok) throw new Error(response.statusText);
    return new Uint8Array(await response.arrayBuffer());
  } catch (cause) {
    const advice =
      content instanceof Blob
        ? 'It was changed or moved after you chose it. Choose it again; for a live log, use `forewrit view`'
        : 'Check that `forewrit view` is still running, and load this page again';
    throw new ForewritError('FILE-UNREADABLE', `${path} cannot be read. ${advice}`, { cause });
  }
}

export function readWhole(source: Source): Promise<Uint8Array<ArrayBuffer>> {
  if (source.size <= MAX_WHOLE_BYTES) return readRange(source, 0, source.size);
  const message = `${source.path} is over the limit of 64 MiB for such a file. Leave it out`;
  return Promise.reject(new ForewritError('FILE-TOO-LARGE', message));
}

/** Reads one chunk ahead, so that the disk works while the last chunk is hashed. */
export async function* readChunks(source: Source, start = 0, end = source.size): AsyncGenerator<Uint8Array> {
  const read = (at: number) => (at < end ? readRange(source, at, Math.min(end, at + CHUNK_BYTES)) : undefined);
  for (let at = start, next = read(start); next;) {
    const chunk = await next;
    at += CHUNK_BYTES;
    next = read(at);
    next?.catch(() => {});
    yield chunk;
  }
}
