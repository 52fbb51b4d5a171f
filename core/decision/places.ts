// Comparing paths, hosts and addresses. The file system and Unicode are the host's to know, so a request with
// path arguments brings `links` (where a rule's path really leads), `folds` (one spelling for each text that is
// not ASCII) and `own` (the gate's files).
import { Span, sameBytes } from '../bytes';
import { has, keysOf, objectOf, textsOf } from '../fields';
import { Json, Kind } from '../json/value';
import { Names } from '../names';

const SLASH: u32 = 0x2f;
const DOT: u32 = 0x2e;
const AT: u32 = 0x40;

@final
class Renaming {
  private readonly to: Span[] = [];
  private readonly from: Names;

  constructor(object: Json) {
    const from = keysOf(object);
    const members = from.arrange(object);
    this.from = from;
    for (let i = 0; i < members.length; i++)
      this.to.push(members[i].kind === Kind.String ? members[i].text : from.sorted[i]);
  }

  apply(text: Span): Span {
    const index = this.from.indexOf(text);
    return index < 0 ? text : this.to[index];
  }
}

@final
export class Places {
  private readonly links: Renaming | null;
  private readonly folds: Renaming | null;
  private readonly own: Span[];

  constructor(places: Json) {
    this.links = has(places, 'links') ? new Renaming(objectOf(places, 'links')) : null;
    this.folds = has(places, 'folds') ? new Renaming(objectOf(places, 'folds')) : null;
    this.own = textsOf(places, 'own');
  }

  resolved(rulePath: Span): Span {
    const links = this.links;
    return links === null ? rulePath : links.apply(rulePath);
  }

  /** Compare the result without regard to ASCII case. */
  folded(path: Span): Span {
    const folds = this.folds;
    return folds === null ? path : folds.apply(path);
  }

  touchesGate(path: Span): bool {
    const folded = this.folded(path);
    for (let i = 0; i < this.own.length; i++) if (pathsOverlap(folded, this.folded(this.own[i]))) return true;
    return false;
  }
}

export function sameText(left: Span, right: Span, ignoreCase: bool): bool {
  return left.length === right.length && startsWith(left, right, ignoreCase);
}

function startsWith(text: Span, prefix: Span, ignoreCase: bool): bool {
  if (prefix.length > text.length) return false;
  for (let i = 0; i < prefix.length; i++) {
    const left = text.at(i);
    const right = prefix.at(i);
    if (left !== right && !(ignoreCase && (left ^ right) === 0x20 && (left | 0x20) - 0x61 < 26)) return false;
  }
  return true;
}

/** By whole components. A folder is under itself. */
export function pathUnder(path: Span, folder: Span, ignoreCase: bool): bool {
  if (!startsWith(path, folder, ignoreCase)) return false;
  return path.length === folder.length || folder.is('/') || path.at(folder.length) === SLASH;
}

export function pathsOverlap(left: Span, right: Span): bool {
  return pathUnder(left, right, true) || pathUnder(right, left, true);
}

/** By whole labels, for a host or an email address. Both are in normal form. */
export function hostUnder(name: Span, domain: Span): bool {
  const extra = name.length - domain.length;
  if (extra < 0 || !sameBytes(name.start + extra, domain.start, domain.length)) return false;
  return extra === 0 || name.at(extra - 1) === DOT || name.at(extra - 1) === AT;
}

export function domainOf(email: Span): Span {
  return email.slice(email.indexOf(AT) + 1, email.length);
}

/** Absolute, with no NUL and no empty, `.` or `..` component. */
export function isNormalPath(path: Span): bool {
  if (!path.startsWith('/') || path.indexOf(0) >= 0) return false;
  for (let from = 1; from <= path.length && path.length > 1;) {
    const slash = path.indexOf(SLASH, from);
    const component = path.slice(from, slash < 0 ? path.length : slash);
    if (component.length === 0 || component.is('.') || component.is('..')) return false;
    from += component.length + 1;
  }
  return true;
}

/** Lower-case ASCII labels or a bracketed address, with no dot at either end. */
export function isNormalHost(host: Span): bool {
  if (host.length === 0 || host.at(0) === DOT || host.at(host.length - 1) === DOT) return false;
  const bracketed = host.at(0) === 0x5b && host.at(host.length - 1) === 0x5d;
  for (let i = <i32>bracketed; i < host.length - <i32>bracketed; i++) {
    const byte = host.at(i);
    const isMark = bracketed ? byte === 0x3a : byte === DOT || byte === 0x2d || byte === 0x5f;
    if (!isMark && byte - 0x61 >= 26 && byte - 0x30 >= 10) return false;
  }
  return true;
}
