import { LIMITS } from './limits.js';
import { Problems } from './problems.js';
import { quoted, shortened } from './wording.js';
import { parseYaml } from './yaml-syntax.js';
import { type Located, TreeReader } from './yaml-tree.js';

const ENTRY_NOUNS = new Map<PropertyKey | undefined, string>([
  ['operations', 'operation'],
  ['leases', 'lease'],
  ['rules', 'rule'],
  ['approvals', 'approval profile'],
]);

/** A position in the policy file, reached by keys and indexes. One that the file lacks points at its nearest parent. */
export class Place {
  /** Whether a mistake was reported here or below. Checks that rely on such a part are skipped, to spare echoes. */
  isFaulty = false;
  private visited?: Map<PropertyKey, Place>;

  constructor(
    readonly problems: Problems,
    private readonly located: Located,
    private readonly parent?: Place,
    private readonly key?: PropertyKey,
  ) {}

  get value(): unknown {
    return this.located.value;
  }

  /** The text of a scalar that has no quotes. */
  get bare(): string | undefined {
    return this.located.bare;
  }

  /** The value, for a message. */
  get shown(): string {
    if (this.located.children) return Array.isArray(this.value) ? 'a list' : 'a map';
    return typeof this.value === 'string' ? quoted(this.value) : shortened(this.bare ?? String(this.value));
  }

  /** Such as `rule "refund-cap"`, for anything inside it. */
  get owner(): string {
    const [section, name] = this.path;
    const noun = ENTRY_NOUNS.get(section);
    return noun && name !== undefined ? `${noun} ${quoted(String(name))}` : 'the policy';
  }

  /** Such as `effect of rule "refund-cap"`. */
  get label(): string {
    const { path } = this;
    const isInEntry = ENTRY_NOUNS.has(path[0]) && path.length > 1;
    const keys = path.slice(isInEntry ? 2 : 0).filter((key) => typeof key === 'string');
    if (keys.length === 0) return this.owner;
    if (!isInEntry) return keys.join('.');
    return `${shortened((keys[0] === 'args' ? keys : keys.slice(-1)).join('.'))} of ${this.owner}`;
  }

  at(key: PropertyKey): Place {
    this.visited ??= new Map();
    let child = this.visited.get(key);
    if (!child) {
      const { offset, keyOffset, children } = this.located;
      const located = children?.get(key) ?? { value: undefined, offset: keyOffset ?? offset };
      child = new Place(this.problems, located, this, key);
      this.visited.set(key, child);
    }
    return child;
  }

  /** The items of a list, where one value on its own stands for a list of one. */
  items(): Place[] {
    if (Array.isArray(this.value)) return this.value.map((_, index) => this.at(index));
    return this.value === undefined || this.value === null ? [] : [this];
  }

  entries(): [name: string, place: Place][] {
    const names = Array.isArray(this.value) ? [] : [...(this.located.children?.keys() ?? [])];
    return names.map((name) => [String(name), this.at(name)]);
  }

  /** Compiles each entry that fits the schema, and keeps those that turn out to have no mistake. */
  compileEntries<Result>(compile: (place: Place, name: string) => Result): [name: string, result: Result][] {
    return this.entries().flatMap(([name, place]): [string, Result][] => {
      if (place.isFaulty) return [];
      const result = compile(place, name);
      return place.isFaulty ? [] : [[name, result]];
    });
  }

  /** Returns nothing, so that a reader can give up with `return place.report(...)`. */
  report(message: string, fix: string): undefined {
    const { offset, keyOffset = offset, children, value } = this.located;
    this.add(children || value === null ? keyOffset : offset, message, fix);
  }

  reportKey(message: string, fix: string): undefined {
    this.add(this.located.keyOffset ?? this.located.offset, message, fix);
  }

  reject(fix: string): undefined {
    this.report(`${this.label} cannot be ${this.shown}.`, fix);
  }

  private add(offset: number, message: string, fix: string): void {
    for (let place: Place | undefined = this; place; place = place.parent) place.isFaulty = true;
    this.problems.add(offset, message, fix);
  }

  private get path(): PropertyKey[] {
    return this.parent && this.key !== undefined ? [...this.parent.path, this.key] : [];
  }
}

/** The top of a policy file, or a PolicyError if it is not one YAML document. */
export function rootPlace(saved: string, file: string): Place {
  const text = saved.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  const problems: Problems = new Problems(file, text);
  if (Buffer.byteLength(saved) > LIMITS.fileBytes) {
    problems.stop(0, 'the file is larger than the limit of 4 MiB.', 'Shorten it, or split it between deployments.');
  }
  if (text.includes('\0')) {
    problems.stop(0, 'the file has zero bytes in it, as a file saved as UTF-16 does.', 'Save it as UTF-8.');
  }
  const contents = parseYaml(text, problems);
  const tree = contents && new TreeReader(text, problems).read(contents);
  if (!tree || tree.value === null) {
    problems.stop(0, 'the file is empty.', 'Add an operations section. To allow nothing, write operations: {}.');
  }
  return new Place(problems, tree);
}
