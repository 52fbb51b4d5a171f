// Copies a caller's value into plain JSON data, reading each property once. The copy is what is judged and what the
// handler gets, so a getter, a proxy or a later change cannot make the two differ.
import { isDate } from 'node:util/types';
import { Reason } from '../../../core/codes.js';
import { ForewritError } from '../../portable/errors.js';

const MAX_DEPTH = 64;
const MAX_ARGUMENT_BYTES = 8 << 20;

export interface PlainCopy {
  value: unknown;
  text: string;
}

/** Throws a ForewritError, whose code is the reason to deny with. */
export function plainCopy(original: unknown): PlainCopy {
  let value: unknown;
  try {
    value = new Copier().copy(original, 0);
  } catch (cause) {
    if (cause instanceof Unfit) throw new ForewritError(cause.reason, `args${cause.path} ${cause.what}`);
    throw new ForewritError(Reason.REQUEST_MALFORMED, 'reading the arguments threw', { cause });
  }
  const text = JSON.stringify(value);
  if (text.length * 3 > MAX_ARGUMENT_BYTES && Buffer.byteLength(text) > MAX_ARGUMENT_BYTES) {
    throw new ForewritError(Reason.ARGUMENTS_TOO_LARGE, 'args is over the limit of 8 MiB');
  }
  return { value, text };
}

class Unfit {
  path = '';

  constructor(
    readonly what: string,
    readonly reason: string = Reason.REQUEST_MALFORMED,
  ) {}
}

class Copier {
  /** Never more than the size of the JSON. It stops a small value whose parts are shared from unfolding for ever. */
  #size = 0;
  readonly #ancestors: object[] = [];

  copy(value: unknown, depth: number): unknown {
    if (typeof value === 'string') return this.#text(value);
    this.#spend(1);
    if (value === null || typeof value === 'boolean') return value;
    if (typeof value === 'number' && Number.isFinite(value)) return value === 0 ? 0 : value;
    if (typeof value !== 'object')
      throw new Unfit(`is ${typeof value === 'number' ? value : `of type ${typeof value}`}, which JSON cannot hold`);
    if (isDate(value)) return this.#date(value);
    if (depth >= MAX_DEPTH) {
      throw this.#ancestors.includes(value)
        ? new Unfit('contains itself')
        : new Unfit('is nested more than 64 deep', Reason.ARGUMENTS_TOO_DEEP);
    }
    this.#ancestors[depth] = value;
    return Array.isArray(value)
      ? this.#list(value, depth + 1)
      : this.#object(value as Record<string, unknown>, depth + 1);
  }

  #list(list: unknown[], depth: number): unknown[] {
    const copy: unknown[] = [];
    const { length } = list;
    try {
      while (copy.length < length) copy.push(this.copy(list[copy.length], depth));
    } catch (error) {
      throw within(error, `[${copy.length}]`);
    }
    return copy;
  }

  #object(object: Record<string, unknown>, depth: number): Record<string, unknown> {
    const prototype = Object.getPrototypeOf(object);
    // An instance of a class keeps data that JSON would leave out. The second test lets in plain objects of other realms.
    if (prototype !== Object.prototype && prototype !== null && !isRootPrototype(prototype)) {
      throw new Unfit('is not a plain object, so JSON would change it');
    }
    const copy: Record<string, unknown> = {};
    for (const key of Object.keys(object)) {
      const member = object[key];
      if (member === undefined) {
        this.#spend(1);
        continue;
      }
      try {
        const value = this.copy(member, depth);
        if (this.#text(key) !== '__proto__') copy[key] = value;
        else Object.defineProperty(copy, key, { value, enumerable: true, writable: true, configurable: true });
      } catch (error) {
        throw within(error, `[${JSON.stringify(key.slice(0, 64))}]`);
      }
    }
    return copy;
  }

  #date(date: Date): string {
    if (Number.isNaN(Date.prototype.getTime.call(date))) throw new Unfit('is an invalid date');
    return this.#text(Date.prototype.toISOString.call(date));
  }

  #text(text: string): string {
    this.#spend(text.length + 2);
    if (!text.isWellFormed()) throw new Unfit('has half of a surrogate pair, which UTF-8 cannot hold');
    return text;
  }

  #spend(size: number): void {
    this.#size += size;
    if (this.#size > MAX_ARGUMENT_BYTES)
      throw new Unfit('takes the arguments over the limit of 8 MiB', Reason.ARGUMENTS_TOO_LARGE);
  }
}

function isRootPrototype(prototype: object): boolean {
  return Object.getPrototypeOf(prototype) === null && Object.hasOwn(prototype, 'isPrototypeOf');
}

function within(error: unknown, step: string): unknown {
  if (error instanceof Unfit) error.path = step + error.path;
  return error;
}
