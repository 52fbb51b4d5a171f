import { parseUtf8 } from './bytes.js';
import type { Core } from './core.js';
import type { Envelope } from './formats.js';

export interface EnvelopeDescription {
  source: string;
  taints: readonly string[];
  parents: readonly Envelope[];
  /** How to take the content's digest: of its bytes, of its canonical JSON, or not at all. */
  form: 'bytes' | 'json' | 'none';
}

export function makeEnvelope(core: Core, description: EnvelopeDescription, content: string | Uint8Array): Envelope {
  const envelope = parseUtf8<Envelope>(core.run('envelope', `${JSON.stringify(description)}\n`, content)[0]);
  Object.freeze(envelope.parents);
  Object.freeze(envelope.taints);
  return Object.freeze(envelope);
}
