// The canonical order of an object's members.
import { Profile } from './profile';
import { Json } from './value';

/** Negative, zero or positive as the name of `left` sorts before, equal to or after that of `right`. */
export function compareKeys(left: Json, right: Json): i32 {
  const shared = min(left.keyLength, right.keyLength);
  for (let i = 0; i < shared; i += 8) {
    const leftWord = load<u64>(left.keyStart + i);
    const rightWord = load<u64>(right.keyStart + i);
    if (leftWord === rightWord) continue;
    const shift = ctz(leftWord ^ rightWord) & 56;
    if (i + <i32>(shift >> 3) >= shared) break;
    const leftByte = <i32>(leftWord >> shift) & 0xff;
    const rightByte = <i32>(rightWord >> shift) & 0xff;
    // Byte order is code point order. UTF-16 differs only in putting U+E000 to U+FFFF, which start with EE or EF,
    // after the surrogate pairs, which start with F0 or more.
    const reversed = (leftByte & rightByte) >= 0xe0 && min(leftByte, rightByte) >= 0xee && (leftByte ^ rightByte) >= 16;
    return reversed && left.profile === Profile.Jcs ? rightByte - leftByte : leftByte - rightByte;
  }
  return left.keyLength - right.keyLength;
}

// What `sortRun` has not yet taken. It means nothing outside `sortMembers`.
let unsorted: Json | null = null;

/** Relinks a list of `count` members, at least one, in O(n log n) comparisons. Null if two names are equal. */
export function sortMembers(first: Json, count: i32): Json | null {
  unsorted = first;
  return sortRun(count);
}

function sortRun(count: i32): Json | null {
  if (count <= 6) return insertEach(count);
  const left = sortRun(count >> 1);
  if (left === null) return null;
  const right = sortRun(count - (count >> 1));
  return right === null ? null : merge(left, right);
}

function insertEach(count: i32): Json | null {
  let head: Json | null = null;
  for (; count > 0; count--) {
    const member = changetype<Json>(unsorted);
    unsorted = member.next;
    let before: Json | null = null;
    let after = head;
    while (after !== null) {
      const order = inline.always(compareKeys(member, after));
      if (order === 0) return null;
      if (order < 0) break;
      before = after;
      after = after.next;
    }
    member.next = after;
    if (before === null) head = member;
    else before.next = member;
  }
  return head;
}

function merge(left: Json, right: Json): Json | null {
  let head: Json | null = null;
  let last: Json | null = null;
  while (true) {
    const order = inline.always(compareKeys(left, right));
    if (order === 0) return null;
    const lesser = order < 0 ? left : right;
    right = order < 0 ? right : left;
    if (last === null) head = lesser;
    else last.next = lesser;
    last = lesser;
    const following = lesser.next;
    if (following === null) {
      lesser.next = right;
      return head;
    }
    left = following;
  }
}
