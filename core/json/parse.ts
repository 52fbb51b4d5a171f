// A strict parser for RFC 8259. The text need not be terminated: no byte past its end affects the result.
import { SLACK, Span, sameBytes } from '../bytes';
import { EXACT_DIGITS, MINUS, POINT, readDecimal, ZERO } from './decimal';
import {
  BACKSLASH,
  byteOfLetter,
  decodeEscapes,
  hexOfControl,
  LETTER_U,
  letterOfByte,
  QUOTE,
  readCodeUnit,
  SLASH,
  specialLanes,
} from './escapes';
import { nearestDouble } from './nearest';
import { MAX_NUMBER_BYTES, printNumber } from './number';
import { compareKeys, sortMembers } from './order';
import { closePool, openPool, take } from './pool';
import { noteProblem, Problem } from './problem';
import { Profile } from './profile';
import { isSurelyShortest } from './shortest';
import { findInvalidUtf8 } from './utf8';
import { Json, KEY_BYTES, Kind, LONG_NODE_BYTES, MAX_TEXT_BYTES, SHORT_NODE_BYTES } from './value';

export { explainProblem, Problem, parseProblem } from './problem';
export { Profile } from './profile';

export const MAX_DEPTH: i32 = 64;

const COMMA: u32 = 0x2c;
const COLON: u32 = 0x3a;
const OPEN_ARRAY: u32 = 0x5b;
const CLOSE_ARRAY: u32 = 0x5d;
const OPEN_OBJECT: u32 = 0x7b;
const CLOSE_OBJECT: u32 = 0x7d;

// Four bytes of text as one little-endian word.
const WORD_NULL: u32 = 0x6c6c756e;
const WORD_TRUE: u32 = 0x65757274;
const WORD_ALSE: u32 = 0x65736c61;
const WORD_ZEROS: u32 = 0x30303030;
const BYTE_ORDER_MARK: u32 = 0xbfbbef;

/** A number with this many digits before the point, and no exponent, is below the largest double. */
const FINITE_DIGITS: usize = 308;

const printed = memory.data(MAX_NUMBER_BYTES + SLACK);

// The state of the current parse. Every parse sets it afresh.
let textStart: usize = 0;
let textEnd: usize = 0;
let depthLimit: i32 = 0;
let activeProfile = Profile.Jcs;
let floatSeen = false;
let exponentCount: i32 = 0;
/** Counts what is not known to be canonical. A value is canonical if parsing it left the count alone. */
let departures: i32 = 0;
let decodedStart: usize = 0;
let decodedLength: i32 = 0;

/** The tree points into `text`. After a null, `parseProblem` and `explainProblem` say why. */
export function parse(text: Span, maxDepth: i32 = MAX_DEPTH, profile: Profile = Profile.Jcs): Json | null {
  textStart = text.start;
  textEnd = text.end;
  depthLimit = maxDepth;
  activeProfile = profile;
  floatSeen = false;
  exponentCount = 0;
  if (text.length > MAX_TEXT_BYTES) return reject(Problem.TooLong, textStart + MAX_TEXT_BYTES);
  if (text.length >= 3 && (load<u32>(textStart) & 0xffffff) === BYTE_ORDER_MARK) {
    return reject(Problem.ByteOrderMark, textStart);
  }
  const invalid = findInvalidUtf8(text);
  if (invalid >= 0) return reject(Problem.Encoding, textStart + invalid);

  openPool();
  const root = parseValue(skipSpace(textStart), 0, 0);
  closePool();
  if (root === null) return null;
  const rest = skipSpace(root.rawEnd);
  return rest === textEnd ? root : reject(Problem.Syntax, rest);
}

/** Whether the last text parsed held a number with a fraction or an exponent. */
export function sawFloat(): bool {
  return floatSeen;
}

/** Room enough for the canonical form of the last text parsed. Only a number with an exponent can grow. */
export function canonicalCapacity(): i32 {
  return <i32>(textEnd - textStart) + exponentCount * (MAX_NUMBER_BYTES - 3) + MAX_NUMBER_BYTES;
}

function reject(problem: Problem, at: usize): Json | null {
  noteProblem(problem, <i32>(min(at, textEnd) - textStart), depthLimit);
  return null;
}

/** `reject` for the functions that give an address. */
function stop(problem: Problem, at: usize): usize {
  reject(problem, at);
  return 0;
}

/** Past the end this gives 0, which no rule of the grammar accepts. */
function peek(at: usize): u32 {
  return select<u32>(load<u8>(at), 0, at < textEnd);
}

function skipSpace(at: usize): usize {
  return load<u8>(at) > 0x20 ? at : skipSpaceRun(at);
}

function skipSpaceRun(start: usize): usize {
  let at = start;
  for (let byte = peek(at); byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09;) byte = peek(++at);
  if (at !== start) departures++;
  return at;
}

/** `depth` counts the containers around the value. `keyBytes` is the room to leave before its node. */
function parseValue(at: usize, depth: i32, keyBytes: usize): Json | null {
  const lead = peek(at);
  const departuresBefore = departures;
  const isContainer = lead === OPEN_ARRAY || lead === OPEN_OBJECT;
  const size = isContainer || lead === QUOTE ? LONG_NODE_BYTES : SHORT_NODE_BYTES;
  const node = changetype<Json>(inline.always(take(keyBytes + size)) + keyBytes);
  let kind: Kind;
  let end: usize;
  if (lead === QUOTE) {
    kind = Kind.String;
    end = inline.always(scanString(at));
    node.setContent(decodedStart, decodedLength);
  } else if (lead - ZERO <= 9 || lead === MINUS) {
    kind = Kind.Number;
    end = scanNumber(at);
  } else if (isContainer) {
    if (depth >= depthLimit) return reject(Problem.TooDeep, at);
    kind = lead === OPEN_ARRAY ? Kind.Array : Kind.Object;
    end = lead === OPEN_ARRAY ? parseElements(node, at, depth + 1) : parseMembers(node, at, depth + 1);
  } else {
    const isFalse = lead === 0x66;
    const word = load<u32>(at + <usize>isFalse);
    kind = isFalse ? Kind.False : word === WORD_TRUE ? Kind.True : Kind.Null;
    end = at + <usize>isFalse + 4;
    const isSpelled = isFalse ? word === WORD_ALSE : word === WORD_TRUE || word === WORD_NULL;
    if (!isSpelled || end > textEnd) return reject(Problem.Syntax, at);
  }
  if (end === 0) return null;
  node.setSource(kind, at, end, departures === departuresBefore, activeProfile);
  return node;
}

// Each function below starts at the first byte of its value, and gives the address after it, or 0 for a problem.

function parseElements(array: Json, start: usize, depth: i32): usize {
  let at = inline.always(skipSpace(start + 1));
  let first: Json | null = null;
  let last: Json | null = null;
  let count = 0;
  if (peek(at) !== CLOSE_ARRAY) {
    while (true) {
      const element = parseValue(at, depth, 0);
      if (element === null) return 0;
      if (last === null) first = element;
      else last.next = element;
      last = element;
      count++;
      at = inline.always(skipSpace(element.rawEnd));
      if (peek(at) !== COMMA) break;
      at = inline.always(skipSpace(at + 1));
    }
    if (peek(at) !== CLOSE_ARRAY) return stop(Problem.Syntax, at);
  }
  array.setContent(changetype<usize>(first), count);
  return at + 1;
}

function parseMembers(object: Json, start: usize, depth: i32): usize {
  let at = inline.always(skipSpace(start + 1));
  let first: Json | null = null;
  let last: Json | null = null;
  let count = 0;
  let ascending = true;
  if (peek(at) !== CLOSE_OBJECT) {
    while (true) {
      const member = parseMember(at, depth);
      if (member === null) return 0;
      if (last === null) {
        first = member;
      } else {
        last.next = member;
        ascending = ascending && inline.always(compareKeys(last, member)) < 0;
      }
      last = member;
      count++;
      at = inline.always(skipSpace(member.rawEnd));
      if (peek(at) !== COMMA) break;
      at = inline.always(skipSpace(at + 1));
    }
    if (peek(at) !== CLOSE_OBJECT) return stop(Problem.Syntax, at);
  }
  if (!ascending) {
    departures++;
    first = sortMembers(first!, count);
    if (first === null) return stop(Problem.DuplicateKey, start);
  }
  object.setContent(changetype<usize>(first), count);
  return at + 1;
}

function parseMember(start: usize, depth: i32): Json | null {
  if (peek(start) !== QUOTE) return reject(Problem.Syntax, start);
  const keyEnd = inline.always(scanString(start));
  if (keyEnd === 0) return null;
  const keyStart = decodedStart;
  const keyLength = decodedLength;
  const colon = inline.always(skipSpace(keyEnd));
  if (peek(colon) !== COLON) return reject(Problem.Syntax, colon);
  const member = parseValue(inline.always(skipSpace(colon + 1)), depth, KEY_BYTES);
  if (member !== null) member.setKey(keyStart, keyLength);
  return member;
}

/** Leaves the string's bytes in `decodedStart` and `decodedLength`. */
function scanString(start: usize): usize {
  const at = inline.always(findSpecial(start + 1));
  if (peek(at) !== QUOTE) return scanEscapedString(start + 1, at);
  decodedStart = start + 1;
  decodedLength = <i32>(at - start - 1);
  return at + 1;
}

/** The first quote, backslash or control character from `at` on, or an address at or past the end. */
function findSpecial(at: usize): usize {
  let lanes = inline.always(specialLanes(v128.load(at)));
  while (lanes === 0 && at < textEnd) {
    at += 16;
    lanes = inline.always(specialLanes(v128.load(at)));
  }
  return at + ctz(lanes | 0x10000);
}

function scanEscapedString(inside: usize, at: usize): usize {
  while (peek(at) === BACKSLASH) {
    const letter = peek(at + 1);
    if (letter === LETTER_U) {
      at = inline.always(scanUnicodeEscape(at));
      if (at === 0) return 0;
    } else {
      if (inline.always(byteOfLetter(letter)) === 0) return stop(Problem.Syntax, at);
      if (letter === SLASH) departures++;
      at += 2;
    }
    if (<u32>load<u8>(at) !== BACKSLASH) at = inline.always(findSpecial(at));
  }
  if (peek(at) !== QUOTE) return stop(Problem.Syntax, at);
  // Decoding never lengthens a string.
  decodedStart = take((at - inside + 3) & ~3);
  decodedLength = <i32>(decodeEscapes(inside, at, decodedStart) - decodedStart);
  return at + 1;
}

function scanUnicodeEscape(at: usize): usize {
  const unit = at + 6 <= textEnd ? inline.always(readCodeUnit(at + 2)) : -1;
  if (unit < 0) return stop(Problem.Syntax, at);
  if (unit >= 0x20 || letterOfByte(unit) !== LETTER_U || load<u32>(at, 2) !== hexOfControl(unit)) departures++;
  return unit >> 11 === 0xd800 >> 11 ? scanSurrogatePair(at, unit) : at + 6;
}

function scanSurrogatePair(at: usize, unit: i32): usize {
  const isFollowed = at + 12 <= textEnd && peek(at + 6) === BACKSLASH && peek(at + 7) === LETTER_U;
  const isPair = unit < 0xdc00 && isFollowed && readCodeUnit(at + 8) >> 10 === 0xdc00 >> 10;
  return isPair ? at + 12 : stop(Problem.LoneSurrogate, at);
}

function scanNumber(start: usize): usize {
  const digits = start + <usize>(peek(start) === MINUS);
  const startsWithZero = peek(digits) === ZERO;
  const integerEnd = startsWithZero ? digits + 1 : inline.always(skipDigits(digits));
  if (integerEnd === digits) return stop(Problem.Syntax, digits);
  let at = integerEnd;
  if (peek(at) === POINT) {
    at = inline.always(skipDigits(at + 1));
    if (at === integerEnd + 1) return stop(Problem.Syntax, at);
  }
  if ((peek(at) | 0x20) === 0x65) return scanExponent(start, at + 1);

  if (at === integerEnd) {
    if (startsWithZero && digits !== start) departures++;
    const isKept = at - digits <= <usize>EXACT_DIGITS || activeProfile === Profile.Dispatch;
    return isKept ? at : checkLongInteger(start, at);
  }
  floatSeen = true;
  // A fraction with the right digits prints as itself, unless it ends in a zero or is small enough for an exponent.
  const isTiny = startsWithZero && at - integerEnd > 4 && load<u32>(integerEnd, 1) === WORD_ZEROS;
  const isShort = at - digits <= <usize>EXACT_DIGITS + 1;
  if (isTiny || peek(at - 1) === ZERO || !(isShort || isSurelyShortest(readDecimal(start, at)))) departures++;
  return integerEnd - digits <= FINITE_DIGITS ? at : checkRange(start, at);
}

/** `at` is just past the letter. */
function scanExponent(start: usize, at: usize): usize {
  const digits = at + <usize>(peek(at) === MINUS || peek(at) === 0x2b);
  const end = skipDigits(digits);
  if (end === digits) return stop(Problem.Syntax, end);
  floatSeen = true;
  departures++;
  exponentCount++;
  const isSmall = end - digits <= 2 || peek(at) === MINUS;
  return isSmall && at - start <= FINITE_DIGITS - 99 ? end : checkRange(start, end);
}

/** `at` is at most the end of the text, and so is the result. */
function skipDigits(at: usize): usize {
  while (true) {
    const others = i8x16.bitmask(i8x16.ge_u(i8x16.sub(v128.load(at), i8x16.splat(0x30)), i8x16.splat(10)));
    at += ctz(others | 0x10000);
    if (others !== 0 || at >= textEnd) return min(at, textEnd);
  }
}

function checkRange(start: usize, end: usize): usize {
  if (activeProfile === Profile.Dispatch) return end;
  const decimal = readDecimal(start, end);
  // A significand is below 10^19.
  const fits = decimal.exponent + 19 <= <i32>FINITE_DIGITS || abs(nearestDouble(decimal)) < Infinity;
  return fits ? end : stop(Problem.NumberRange, start);
}

function checkLongInteger(start: usize, end: usize): usize {
  if (end - start > FINITE_DIGITS && checkRange(start, end) === 0) return 0;
  const length = printNumber(start, end, printed) - printed;
  return length === end - start && sameBytes(printed, start, <i32>length) ? end : stop(Problem.IntegerChanges, start);
}
