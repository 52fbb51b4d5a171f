import { Cause } from '../../../core/codes.js';
import { advanced } from '../evidence/state.js';
import type { Latch, LatchValue, ProtectedState, State, StreamState } from '../ports.js';
import type { Disk } from './disk.js';
import { SlotFile } from './slot-file.js';

type SlotDisk = Pick<Disk, 'read' | 'overwrite' | 'replace'>;

/** One file outside the project. It does not resist a restore of the whole machine. */
export class LocalState implements ProtectedState {
  readonly independent = false;
  readonly #file: SlotFile<State>;

  constructor(disk: SlotDisk, path: string) {
    this.#file = new SlotFile(disk, path, 'forewrit-state/1');
  }

  read(): State | null {
    return this.#file.read();
  }

  secure(): Promise<void> | undefined {
    return this.#file.secure();
  }

  async create(state: State): Promise<void> {
    if (this.read()) throw new Error('protected state exists already');
    await this.#file.create(state);
  }

  advance(from: State, to: State): Promise<boolean> {
    return this.#file.update((stored) => advanced(stored, from, to));
  }

  async fence(): Promise<void> {
    await this.#file.update((state) => ({ ...state, stream: { ...state.stream, worker: state.stream.worker + 1 } }));
  }

  streams(): StreamState[] {
    const state = this.read();
    return state ? [state.stream] : [];
  }
}

const CLEAR_LATCH: LatchValue = { generation: 0, cause: null, exit: null };

export class LocalLatch implements Latch {
  readonly #file: SlotFile<LatchValue>;

  constructor(disk: SlotDisk, path: string) {
    this.#file = new SlotFile(disk, path, 'forewrit-latch/1');
  }

  /** Made with the deployment, so that setting it later needs no free space. */
  async create(): Promise<void> {
    if (!this.#file.read()) await this.#file.create(CLEAR_LATCH);
  }

  read(): LatchValue {
    // Deleting the file must not be a way to clear it.
    return this.#file.read() ?? { generation: 0, cause: Cause.INTEGRITY, exit: null };
  }

  async set(cause: string, above: number): Promise<void> {
    const next = (latch: LatchValue): LatchValue => ({
      generation: Math.max(latch.generation, above) + 1,
      cause,
      exit: null,
    });
    if (this.#file.read()) await this.#file.update(next);
    else await this.#file.create(next(CLEAR_LATCH));
  }

  async clear(generation: number, exit: string): Promise<void> {
    const mayClear = (latch: LatchValue): boolean =>
      latch.generation === generation && (latch.cause !== null || latch.exit === exit);
    if (await this.#file.update((latch) => (mayClear(latch) ? { generation, cause: null, exit } : null))) return;
    throw new Error('the latch is not at the generation that this exit was made for');
  }
}
