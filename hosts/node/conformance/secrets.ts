// The planted secrets, where each may be, and the search for them.
import { randomHex } from '../../portable/bytes.js';
import type { Shape } from '../../portable/payloads.js';
import type { Plan } from './options.js';

/** Cases and waiting requests are private, and hold some of what a call gave. A release holds the policy. */
export type Keeper = 'cases' | 'waiting' | 'releases';

export interface Planted {
  /** In errors, results and input content, which nothing may keep. */
  content: string;
  /** In arguments that are not declared. */
  argument: string;
  /** In the names of agents and sessions. */
  identity: string;
  given: string[];
}

export function plant(given: string[]): Planted {
  const fresh = (): string => `planted-${randomHex(12)}`;
  return { content: fresh(), argument: fresh(), identity: fresh(), given };
}

const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);

/** As it is, inside JSON, in hexadecimal, and at each alignment in base64. */
function spellingsOf(text: string): Buffer[] {
  const bytes = Buffer.from(text);
  const aligned = [0, 1, 2].map((skip) => bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3)));
  const texts = [text, escaped(text), bytes.toString('hex'), ...aligned.map((part) => part.toString('base64'))];
  return [...new Set(texts)].map((spelling) => Buffer.from(spelling));
}

function withoutOpaque(shape: Shape | undefined, value: unknown): unknown {
  if (!shape || shape.type === 'opaque') return null;
  if (shape.type === 'list' && Array.isArray(value)) return value.map((item) => withoutOpaque(shape.items, item));
  if (shape.type !== 'object') return value;
  return Object.entries(value ?? {}).map(([name, member]) => withoutOpaque(shape.fields[name], member));
}

export class Secrets {
  readonly #markers: { name: string; text: string; spellings: Buffer[]; keepers: Keeper[] }[];

  constructor(planted: Planted, { draft, vectors }: Plan) {
    const { wholeArguments } = draft.settings;
    const visible = vectors.map((vector) => ({
      ...vector,
      args: withoutOpaque(draft.manifest.operations[vector.operation]?.args, vector.args),
    }));
    const rightful: [Keeper, string][] = [
      ['cases', JSON.stringify([planted.identity, wholeArguments ? [planted.argument, vectors] : visible])],
      ['waiting', JSON.stringify([planted.identity, vectors])],
      ['releases', JSON.stringify(draft)],
    ];
    const named: [string, string][] = [
      ...planted.given.map((text, index): [string, string] => [`markers[${index}]`, text]),
      ['the secret planted in errors and content', planted.content],
      ['the secret planted in arguments', planted.argument],
      ['the secret planted in identities', planted.identity],
    ];
    this.#markers = named.map(([name, text]) => ({
      name,
      text,
      spellings: spellingsOf(text),
      keepers: rightful.filter(([, holds]) => holds.includes(escaped(text))).map(([keeper]) => keeper),
    }));
  }

  /** Says which is there, without repeating it. */
  findIn(place: string, content: Uint8Array | string, keeper?: Keeper): string | undefined {
    const bytes = Buffer.from(content);
    const found = this.#markers.find(
      ({ spellings, keepers }) =>
        !(keeper && keepers.includes(keeper)) && spellings.some((spelling) => bytes.includes(spelling)),
    );
    return found && `${found.name} is in ${place}`;
  }

  /** A report is output too. */
  redact(text: string): string {
    const spellings = this.#markers.flatMap((marker) => marker.spellings);
    return spellings.reduce((rest, spelling) => rest.replaceAll(spelling.toString(), '[secret]'), text);
  }
}
