import type { Awaitable } from '../ports.js';

/** The file operations that the local providers are built on. A promise resolves once its change is durable. */
export interface Disk {
  /** Null if there is no such file. */
  read(path: string, offset?: number, length?: number): Uint8Array | null;
  /** The files in a folder; none if it is not there. */
  list(folder: string): { name: string; size: number; modified: number }[];
  /** The same for two paths exactly when they lead to one folder. */
  identify(folder: string): string;
  /** Private to the user unless `shared`. */
  makeFolder(folder: string, shared?: boolean): Promise<void>;
  /** Fails unless the file's size is `offset`. Flushes file and folder, and gives what is there from `offset` on. */
  append(path: string, offset: number, bytes: Uint8Array): Promise<Uint8Array>;
  /** In place, under the file's lock. False if `expected` is given and is not the file's whole content. */
  overwrite(path: string, offset: number, bytes: Uint8Array, expected: Uint8Array | null): Promise<boolean>;
  /** Atomically. The file is private unless `shared`. */
  replace(path: string, bytes: Uint8Array, shared?: boolean): Promise<void>;
  truncate(path: string, size: number): Promise<void>;
  /** Succeeds if the file is not there. */
  remove(path: string): Promise<void>;
  /** Adds whole lines to a private file, after ending a torn one. Not durable until `flush`. */
  addLines(path: string, lines: Uint8Array): void;
  /** The file and its folder. Succeeds if the file is not there. */
  flush(path: string): Promise<void>;
  lock(path: string, milliseconds: number): Awaitable<(() => void) | null>;
}
