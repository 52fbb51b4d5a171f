// ISO 8601 times, basic or extended, as the specification's `datetime.fromisoformat` reads them: in microseconds since 1970.
import { Span } from '../bytes';
import { Json, Kind } from '../json/value';
import { at } from './values';
import { need } from './verdict';

export const SECOND: i64 = 1_000_000;
const DAY: i64 = 86_400 * SECOND;
const INVALID: i64 = i64.MIN_VALUE;
const NO_ZONE: i64 = INVALID + 1;

// The state of the current reading.
let cursor: usize = 0;
let limit: usize = 0;
let valid = true;

/** Fails the check unless the member is a time with an offset. */
export function timeAt(object: Json, name: string): i64 {
  const value = at(object, name);
  const time = readTime(value.text);
  need(value.kind === Kind.String, 'timestamp_type_invalid');
  need(time !== INVALID, 'timestamp_invalid');
  need(time !== NO_ZONE, 'timestamp_timezone_missing');
  return time;
}

export function isTime(text: Span): bool {
  return readTime(text) > NO_ZONE;
}

export function readTime(text: Span): i64 {
  cursor = text.start;
  limit = text.end;
  valid = true;
  let time = readDate() * DAY;
  if (cursor === limit) return valid ? NO_ZONE : INVALID;
  // Any one character may part the date from the time.
  if (peek() === 0x5a) valid = false;
  do cursor++;
  while (peek() >> 6 === 2);
  time += readClock(59);
  if (cursor === limit) return valid ? NO_ZONE : INVALID;
  if (skip(0x2b)) time -= readClock(99);
  else if (skip(0x2d)) time += readClock(99);
  else if (!skip(0x5a)) valid = false;
  const isInCalendar = time >= daysTo(1, 1) * DAY && time < daysTo(10000, 1) * DAY;
  return valid && cursor === limit && isInCalendar ? time : INVALID;
}

function readDate(): i64 {
  const year = readNumber(4, 1, 9999);
  const extended = skip(0x2d);
  const isWeek = skip(0x57);
  const part = readNumber(2, 1, isWeek ? 53 : 12);
  if (skip(0x2d) !== extended) valid = false;
  const day = readNumber(isWeek ? 1 : 2, 1, isWeek ? 7 : 31) - 1;
  if (!isWeek) {
    if (daysTo(year, part) + day >= daysTo(year, part + 1)) valid = false;
    return daysTo(year, part) + day;
  }
  // A week belongs to the year of its Thursday, and day 0 was a Thursday.
  const january = daysTo(year, 1);
  const thursday = january + ((7 - (january % 7)) % 7) + (part - 1) * 7;
  if (thursday >= daysTo(year, 13)) valid = false;
  return thursday - 3 + day;
}

/** To the first of a month, from 1 to 13. Years count from March, which puts the leap day last. */
function daysTo(year: i32, month: i32): i64 {
  const years = year - <i32>(month < 3);
  const months = month + (month < 3 ? 9 : -3);
  return years * 365 + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 - 719_468;
}

function readClock(most: i32): i64 {
  let time = <i64>readNumber(2, 0, 23) * 3600 * SECOND;
  const extended = peek() === 0x3a;
  for (let unit = 60 * SECOND; unit >= SECOND && (extended ? skip(0x3a) : peek() - 0x30 < 10); unit /= 60) {
    time += unit * readNumber(2, 0, most);
  }
  if (skip(0x2e) || skip(0x2c)) {
    let unit = SECOND;
    do {
      unit /= 10;
      time += unit * readNumber(1, 0, 9);
    } while (peek() - 0x30 < 10);
  }
  if (time >= DAY) valid = false;
  return time;
}

function readNumber(digits: i32, least: i32, most: i32): i32 {
  let value = 0;
  for (; digits > 0 && peek() - 0x30 < 10; digits--) value = value * 10 + <i32>load<u8>(cursor++) - 0x30;
  if (digits > 0 || value < least || value > most) valid = false;
  return value;
}

function peek(): u32 {
  return cursor < limit ? load<u8>(cursor) : 0;
}

function skip(byte: u32): bool {
  const found = peek() === byte;
  cursor += <usize>found;
  return found;
}
