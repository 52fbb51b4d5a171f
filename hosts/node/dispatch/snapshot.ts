import { toUtf8 } from '../../portable/bytes.js';
import type { Files } from '../../portable/dispatch/judge.js';
import type { Awaitable } from '../ports.js';
import { requestPaths } from './formats.js';

/** The control documents and their keys as they are now. They come from the operator, never from a request. */
export type ControlSource = () => Awaitable<Files>;

/** Copies of the files under `prefix`, so that what was judged is what is sent. */
function snapshot(files: Files, prefix: string): Files {
  const copy: Files = {};
  for (const [path, file] of Object.entries(files)) {
    if (!path.startsWith(prefix)) continue;
    copy[path] = typeof file === 'string' ? toUtf8(file) : file instanceof Uint8Array ? Buffer.from(file) : file;
  }
  return copy;
}

export const controlSnapshot = (files: Files): Files => snapshot(files, 'control/');

/** Leaves out everything that is not this request's own, so a request cannot bring its own keys or policy. */
export const requestSnapshot = (files: Files, requestId: string): Files =>
  snapshot(files, requestPaths(requestId).folder);

export function sameFiles(left: Files, right: Files): boolean {
  const paths = Object.keys(left);
  const isSame = (one: unknown, other: unknown): boolean =>
    one instanceof Uint8Array && other instanceof Uint8Array
      ? Buffer.compare(one, other) === 0
      : JSON.stringify(one) === JSON.stringify(other);
  return paths.length === Object.keys(right).length && paths.every((path) => isSame(left[path], right[path]));
}
