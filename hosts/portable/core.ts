// The host's side of the calling convention in docs/abi.md.
import { fromUtf8 } from './bytes.js';
import { ForewritError } from './errors.js';

const ABI_VERSION = 1;
const MAX_UTF8_BYTES_PER_UNIT = 3;

/** The parts of an input are joined as they are. */
export type Part = string | Uint8Array;

/** Views of the core's memory, which the next call overwrites. An export fills as many as it documents. */
export type Sections = [Uint8Array, Uint8Array, Uint8Array, Uint8Array];

/** A WebAssembly.Module of core.wasm. It is not named so, because the types of Node lack that namespace. */
export type CoreModule = object;

type Exports = { memory: WebAssembly.Memory; abi_version(): number; input(capacity: number): number } & Record<
  string,
  (length: number) => number
>;

const encoder = new TextEncoder();

/** One sandboxed instance. A trap fails the call that caused it, and the next call gets a fresh instance. */
export class Core {
  #exports: Exports | undefined;
  #loaded: { name: string; parts: Part[] } | undefined;

  constructor(readonly module: CoreModule) {}

  /** Runs an export whose effect the instance keeps, and which a fresh instance therefore repeats. */
  load(name: string, ...parts: Part[]): Sections {
    const sections = this.run(name, ...parts);
    this.#loaded = { name, parts };
    return sections;
  }

  /** Throws a ForewritError if the core refuses the input, or traps. */
  run(name: string, ...parts: Part[]): Sections {
    const exports = this.#exports ?? this.#instantiate();
    let result: number;
    try {
      result = (exports[name] as (length: number) => number)(writeInput(exports, parts));
    } catch (cause) {
      this.#exports = undefined;
      throw new ForewritError('CORE-TRAP', `the core stopped in ${name}: the input is too large or breaks the ABI`, {
        cause,
      });
    }
    return readResult(exports.memory.buffer, result);
  }

  #instantiate(): Exports {
    const exports = new WebAssembly.Instance(this.module).exports as Exports;
    if (exports.abi_version() !== ABI_VERSION) {
      throw new ForewritError('CORE-VERSION', `core.wasm is not ABI ${ABI_VERSION}; use the one from this package`);
    }
    this.#exports = exports;
    if (this.#loaded) this.run(this.#loaded.name, ...this.#loaded.parts);
    return exports;
  }
}

function writeInput(exports: Exports, parts: Part[]): number {
  let capacity = 0;
  for (const part of parts) capacity += typeof part === 'string' ? part.length * MAX_UTF8_BYTES_PER_UNIT : part.length;
  const start = exports.input(Math.min(capacity, 2 ** 30));
  let length = 0;
  for (const part of parts) {
    const free = new Uint8Array(exports.memory.buffer, start + length, capacity - length);
    if (typeof part === 'string') {
      length += encoder.encodeInto(part, free).written;
    } else {
      free.set(part);
      length += part.length;
    }
  }
  return length;
}

function readResult(memory: ArrayBuffer, address: number): Sections {
  const table = new DataView(memory, address);
  const sections: Uint8Array[] = [];
  for (let i = 0, count = table.getUint32(4, true); i < count; i++) {
    sections.push(new Uint8Array(memory, table.getUint32(8 + 8 * i, true), table.getUint32(12 + 8 * i, true)));
  }
  if (table.getUint32(0, true) === 0) return sections as Sections;
  const refusal = fromUtf8(sections[0] as Uint8Array);
  const space = refusal.indexOf(' ');
  throw new ForewritError(refusal.slice(0, space), refusal.slice(space + 1));
}
