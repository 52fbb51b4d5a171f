import type { Place } from './place.js';
import { NO_WILDCARDS, quoted, shortened, suggestion } from './wording.js';

/** UTF-8 order, which differs from JavaScript's own only for texts with surrogate pairs. */
export function byUtf8(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

const sortedUnique = (names: Iterable<string>): string[] => [...new Set(names)].sort(byUtf8);

export const textsAt = (place: Place): string[] => sortedUnique(place.items().map(({ value }) => String(value)));

/** `a, b` without brackets is one text to YAML, and would match neither a nor b. */
export function checkBrackets(place: Place): void {
  if (!place.bare?.includes(', ')) return;
  const fix = `For a list, write [${shortened(place.bare)}]. For one value, put it in quotes.`;
  place.report(`${place.label} is the single text ${place.shown}.`, fix);
}

/** The names of one kind that a policy defines. */
export class KnownNames {
  readonly names: ReadonlySet<string>;

  constructor(
    private readonly noun: string,
    names: Iterable<string>,
    private readonly howToAdd = '',
  ) {
    this.names = new Set(names);
  }

  read(place: Place): string | undefined {
    const name = String(place.value);
    if (this.names.has(name)) return name;
    const fix = name.includes('*') ? NO_WILDCARDS : this.suggest(name);
    return place.report(`${place.owner} names the unknown ${this.noun} ${quoted(name)}.`, fix);
  }

  readAll(place: Place): string[] {
    return sortedUnique(place.items().flatMap((item) => this.read(item) ?? []));
  }

  private suggest(name: string): string {
    return suggestion(name, [...this.names], this.howToAdd);
  }
}
