// A small value that is changed in place, so that a change costs one flush and needs no free space. The file has two
// slots, written in turn. Each is a line of JSON after its checksum, so a torn write leaves the other one whole.
import { concat, fromUtf8, NEWLINE } from '../../portable/bytes.js';
import { ForewritError } from '../../portable/errors.js';
import { sha256Hex } from '../digest.js';
import type { Disk } from './disk.js';

const SLOT_BYTES = 4096;
const CHECKSUM_DIGITS = 64;
const MAX_ATTEMPTS = 16;
const SPACE = 0x20;

interface Contents<Value> {
  bytes: Uint8Array;
  serial: number;
  value: Value;
  /** Whether this process has seen these bytes flushed. */
  durable: boolean;
}

export class SlotFile<Value> {
  #known: Contents<Value> | null = null;

  constructor(
    private readonly disk: Pick<Disk, 'read' | 'overwrite' | 'replace'>,
    private readonly path: string,
    private readonly format: string,
  ) {}

  /** Null if there is no file. The value is shared: do not change it. */
  read(): Value | null {
    return this.#load()?.value ?? null;
  }

  create(value: Value): Promise<void> {
    return this.disk.replace(this.path, concat([this.#encode(0, value), this.#encode(1, value)]));
  }

  /** Writes what `change` makes of the current value, atomically among processes. False if it gives null. */
  async update(change: (value: Value) => Value | null): Promise<boolean> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const current = this.#load();
      if (!current) throw new ForewritError('STATE-MISSING', `${this.path} is gone; run \`forewrit recover\``);
      const value = change(current.value);
      if (value === null) return false;
      // The slot about to be overwritten may be the only one on the disk.
      if (!current.durable) await this.secure();
      const serial = current.serial + 1;
      const slot = this.#encode(serial, value);
      if (!(await this.disk.overwrite(this.path, offsetOf(serial), slot, current.bytes))) continue;
      const bytes = Buffer.from(current.bytes);
      bytes.set(slot, offsetOf(serial));
      this.#known = { bytes, serial, value, durable: true };
      return true;
    }
    throw new Error(`${this.path} kept changing while it was being written`);
  }

  /** Writes the newest slot again if another process left it, or if its flush failed. */
  secure(): Promise<void> | undefined {
    const known = this.#known;
    if (!known || known.durable) return;
    const offset = offsetOf(known.serial);
    return this.disk
      .overwrite(this.path, offset, known.bytes.subarray(offset, offset + SLOT_BYTES), known.bytes)
      .then((written) => {
        known.durable = written;
      });
  }

  #load(): Contents<Value> | null {
    const bytes = this.disk.read(this.path, 0, 2 * SLOT_BYTES + 1);
    if (bytes && this.#known && Buffer.compare(bytes, this.#known.bytes) === 0) return this.#known;
    this.#known = bytes && this.#newest(new Uint8Array(bytes));
    return this.#known;
  }

  #newest(bytes: Uint8Array): Contents<Value> {
    const slots = [0, SLOT_BYTES].flatMap((offset) => this.#decode(bytes.subarray(offset, offset + SLOT_BYTES)));
    const [newest] = slots.sort((left, right) => right.serial - left.serial);
    if (newest && bytes.length === 2 * SLOT_BYTES) return { ...newest, bytes, durable: false };
    throw new ForewritError('STATE-DAMAGED', `${this.path} is damaged. Move it aside, then run \`forewrit recover\``);
  }

  #decode(slot: Uint8Array): { serial: number; value: Value }[] {
    const line = fromUtf8(slot).trimEnd();
    const json = line.slice(CHECKSUM_DIGITS + 1);
    if (sha256Hex(json) !== line.slice(0, CHECKSUM_DIGITS)) return [];
    const { '@format': format, serial, value } = JSON.parse(json);
    if (format === this.format) return [{ serial, value }];
    throw new ForewritError('STATE-VERSION', `${this.path} was written by a newer Forewrit; upgrade this one`);
  }

  #encode(serial: number, value: Value): Uint8Array {
    const json = JSON.stringify({ '@format': this.format, serial, value });
    const line = `${sha256Hex(json)} ${json}`;
    if (Buffer.byteLength(line) >= SLOT_BYTES) throw new Error(`a value does not fit a slot of ${this.path}`);
    const slot = Buffer.allocUnsafe(SLOT_BYTES).fill(SPACE);
    slot.write(line);
    slot[SLOT_BYTES - 1] = NEWLINE;
    return slot;
  }
}

const offsetOf = (serial: number): number => (serial % 2) * SLOT_BYTES;
