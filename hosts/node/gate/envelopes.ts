import { Core } from '../../portable/core.js';
import { makeEnvelope } from '../../portable/envelope.js';
import type { Envelope } from '../../portable/formats.js';
import { coreModule } from '../core-module.js';

export interface WrapOptions {
  /** The kind of place that it came from, such as `user`, `web` or `file`. */
  source?: string;
  taints?: readonly string[];
  /** What it was derived from. It keeps all of their taints. */
  parents?: readonly Envelope[];
}

export interface Content {
  form: 'bytes' | 'json' | 'none';
  bytes: string | Uint8Array;
}

export const NO_CONTENT: Content = { form: 'none', bytes: '' };

let core: Core | undefined;

/** Records what a piece of content is and where it came from, for the `inputs` of a call. */
export function wrap(content: unknown, options: WrapOptions = {}): Envelope {
  return envelopeOf(contentOf(content), options);
}

export function envelopeOf(
  { form, bytes }: Content,
  { source = 'unknown', taints = [], parents = [] }: WrapOptions,
): Envelope {
  core ??= new Core(coreModule());
  return makeEnvelope(core, { source, taints, parents, form }, bytes);
}

/** The content as it is now, so that its digest can wait until somebody asks. */
export function contentOf(value: unknown): Content {
  try {
    if (typeof value === 'string') return { form: 'bytes', bytes: value };
    if (value instanceof Uint8Array) return { form: 'bytes', bytes: new Uint8Array(value) };
    const text = JSON.stringify(value);
    return text === undefined ? NO_CONTENT : { form: 'json', bytes: text };
  } catch {
    return NO_CONTENT;
  }
}
