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
  #instance: Instance | undefined;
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
    const instance = this.#instance ?? this.#instantiate();
    let result: number;
    try {
      result = (instance.exports[name] as (length: number) => number)(instance.writeInput(parts));
    } catch (cause) {
      this.#instance = undefined;
      throw new ForewritError('CORE-TRAP', `the core stopped in ${name}: the input is too large or breaks the ABI`, {
        cause,
      });
    }
    return instance.readResult(result);
  }

  #instantiate(): Instance {
    const exports = new WebAssembly.Instance(this.module).exports as Exports;
    if (exports.abi_version() !== ABI_VERSION) {
      throw new ForewritError('CORE-VERSION', `core.wasm is not ABI ${ABI_VERSION}; use the one from this package`);
    }
    const instance = new Instance(exports);
    this.#instance = instance;
    if (this.#loaded) this.run(this.#loaded.name, ...this.#loaded.parts);
    return instance;
  }
}

/** It keeps its views of the memory, since making them costs more than a small call does. */
class Instance {
  #memory!: ArrayBuffer;
  #bytes = new Uint8Array();
  #words!: DataView;

  constructor(readonly exports: Exports) {}

  writeInput(parts: Part[]): number {
    let capacity = 0;
    for (const part of parts)
      capacity += typeof part === 'string' ? part.length * MAX_UTF8_BYTES_PER_UNIT : part.length;
    const start = this.exports.input(Math.min(capacity, 2 ** 30));
    this.#followGrowth();
    let end = start;
    for (const part of parts) {
      if (typeof part === 'string') {
        end += encoder.encodeInto(part, new Uint8Array(this.#memory, end, start + capacity - end)).written;
      } else {
        this.#bytes.set(part, end);
        end += part.length;
      }
    }
    return end - start;
  }

  readResult(address: number): Sections {
    this.#followGrowth();
    const word = (index: number): number => this.#words.getUint32(address + 4 * index, true);
    const sections: Uint8Array[] = [];
    for (let i = 1, count = word(1); i <= count; i++)
      sections.push(new Uint8Array(this.#memory, word(2 * i), word(2 * i + 1)));
    if (word(0) === 0) return sections as Sections;
    const refusal = fromUtf8(sections[0] as Uint8Array);
    const space = refusal.indexOf(' ');
    throw new ForewritError(refusal.slice(0, space), refusal.slice(space + 1));
  }

  /** Memory that grows leaves its old views empty. */
  #followGrowth(): void {
    if (this.#bytes.length > 0) return;
    this.#memory = this.exports.memory.buffer;
    this.#bytes = new Uint8Array(this.#memory);
    this.#words = new DataView(this.#memory);
  }
}
