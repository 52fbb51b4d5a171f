// The parser's memory: cut from chunks, since the arena would add a header and padding to every small node.
// The globals mean nothing outside `openPool` and `closePool`.
import { SLACK } from '../bytes';

const CHUNK_BYTES: usize = 16384;

let chunk: usize = 0;
let free: usize = 0;
let limit: usize = 0;

export function openPool(): void {
  addChunk(0);
}

/** Gives the unused part of the last chunk back, so that a call can parse many small texts. */
export function closePool(): void {
  heap.realloc(chunk, free - chunk + SLACK);
}

/** `size` is a multiple of four. The newest piece may be written SLACK bytes past its end. */
export function take(size: usize): usize {
  if (free + size > limit) addChunk(size);
  const piece = free;
  free = piece + size;
  return piece;
}

function addChunk(size: usize): void {
  chunk = heap.alloc(size + CHUNK_BYTES + SLACK);
  free = chunk;
  limit = chunk + size + CHUNK_BYTES;
}
