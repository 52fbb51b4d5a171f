// A case keeps its arguments as the policy of its day declared them. This reads them as a draft declares them.
import type { Shape } from '../../portable/payloads.js';
import { normalEmail, normalHost } from '../network-names.js';

/** A value of one of these types is kept in its normal form, and not as it was given. */
export const isNormalised = (type: string | undefined): boolean =>
  type === 'path' || type === 'host' || type === 'email';

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export class KeptArguments {
  /** Why it cannot be told whether they fit the draft. */
  doubt: string | undefined;
  /** Whether a path is in doubt, which could overlap the gate's own files. */
  doubtsPath = false;

  constructor(
    /** Whether the case kept opaque and undeclared values too. */
    private readonly isWhole: boolean,
    private readonly bases: { old: string | undefined; draft: string | undefined },
  ) {}

  /** `old` is undefined for what was not declared. It changes nothing in `value`. */
  read(old: Shape | undefined, draft: Shape, value: unknown, field: string): unknown {
    if (draft.type === 'opaque') return value;
    const wasSeen = old !== undefined && old.type !== 'opaque';
    if (!wasSeen && !this.isWhole) return this.#doubt(draft, `${field} was ${old ? 'opaque' : 'not declared'}`);
    if (old?.type === draft.type) {
      if (draft.type === 'path' && this.#mayHaveMoved(value)) return this.#doubt(draft, `the base of ${field} differs`);
    } else if (value === null && wasSeen && (!this.isWhole || isNormalised(old.type))) {
      return this.#doubt(draft, `${field} did not fit its type, and was not kept`);
    } else if (typeof value === 'string' && isNormalised(draft.type)) {
      if (draft.type === 'path') return this.#doubt(draft, `where ${field} led was not recorded`);
      if (isNormalised(old?.type)) return this.#doubt(draft, `${field} was kept only in its normal form`);
      return (draft.type === 'host' ? normalHost(value) : normalEmail(value)) ?? null;
    }
    if (draft.type === 'list' && Array.isArray(value)) {
      const items = old?.type === 'list' ? old.items : undefined;
      return value.map((item) => this.read(items, draft.items, item, `${field}[]`));
    }
    if (draft.type !== 'object' || !isObject(value)) return value;
    return this.#readMembers(old?.type === 'object' ? old.fields : {}, draft.fields, value, field);
  }

  #readMembers(old: Record<string, Shape>, draft: Record<string, Shape>, object: object, field: string): unknown {
    // A member with no name stands for all that were not declared.
    const added = !this.isWhole && '' in object && Object.entries(draft).find(([name]) => !Object.hasOwn(old, name));
    if (added) this.#doubt(added[1], `the call had undeclared arguments, and ${field}.${added[0]} may have been one`);
    const members = Object.entries(object).map(([name, value]) => {
      if (!Object.hasOwn(draft, name)) return [name, value];
      const before = Object.hasOwn(old, name) ? old[name] : undefined;
      return [name, this.read(before, draft[name] as Shape, value, `${field}.${name}`)];
    });
    return Object.fromEntries(members);
  }

  /** A path that was resolved with no base was absolute. */
  #mayHaveMoved(value: unknown): boolean {
    const { old, draft } = this.bases;
    return old !== draft && (old !== undefined || value === null);
  }

  #doubt(draft: Shape, why: string): null {
    this.doubt ??= why;
    this.doubtsPath ||= JSON.stringify(draft).includes('"type":"path"');
    return null;
  }
}
