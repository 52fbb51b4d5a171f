// The values of a condition, in the form in which the gate sees its field.
import type { Condition, Operator } from '../../portable/payloads.js';
import { normalEmail, normalHost } from '../network-names.js';
import { DATE_FORMS, parseDate } from './dates.js';
import type { Field } from './fields.js';
import { byUtf8, checkBrackets, type KnownNames } from './names.js';
import { readPath } from './paths.js';
import type { Place } from './place.js';
import { WEEKDAYS } from './vocabulary.js';
import { quoted, suggestion } from './wording.js';

export type Value = Condition['values'][number];

/** For each field whose values are names. `agent` is left out while a lease is faulty. */
export type Vocabulary = Partial<Record<Field['type'], KnownNames>>;

const isOrder = (operator: Operator): boolean => ['above', 'below', 'between'].includes(operator);
const isUnder = (operator: Operator): boolean => operator === 'under' || operator === 'not-under';

function mismatch(place: Place, field: Field, fault: string, fix: string): undefined {
  return place.report(`${place.owner} compares ${field.name} with ${place.shown}, which ${fault}.`, fix);
}

function readNumber(place: Place, field: Field, operator: Operator): number | undefined {
  const { value } = place;
  if (typeof value !== 'number') {
    return mismatch(place, field, 'is not a number', 'Write digits with no quotes, units or separators, as in 5000.');
  }
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    const fix = `Stay within ${Number.MAX_SAFE_INTEGER} of zero. Declare long identifiers as string, and quote them.`;
    return mismatch(place, field, 'is too large to keep its digits', fix);
  }
  if (field.type === 'integer' && !Number.isInteger(value) && !isOrder(operator)) {
    return mismatch(place, field, 'no integer equals', 'Write a whole number, or declare the argument as number.');
  }
  // Adding zero turns -0 into 0.
  return value + 0;
}

const isIntegerIn = (value: unknown, low: number, high: number): value is number =>
  typeof value === 'number' && Number.isInteger(value) && value >= low && value <= high;

function readWeekday(place: Place, field: Field): number | undefined {
  if (isIntegerIn(place.value, 1, 7)) return place.value;
  const text = String(place.value).toLowerCase();
  const index = text.length < 3 ? -1 : WEEKDAYS.findIndex((day) => day.startsWith(text));
  if (index >= 0) return index + 1;
  return mismatch(place, field, 'is not a day', suggestion(text, WEEKDAYS, 'As numbers, they are 1 to 7.'));
}

function hostFix(text: string, field: Field, operator: Operator): string {
  const domain = normalHost(text.replace(/^(\*?[.@]|[^@]*@)/, ''));
  if (domain === undefined) return 'Write only a host name or an IP address: no scheme, port, path, range or wildcard.';
  const instead = `${operator.startsWith('not-') ? 'not-under' : 'under'}: ${domain}`;
  const exact = field.type === 'email' ? ' For whole addresses, use in or not-in.' : '';
  return `Write ${instead}, which is about ${domain} itself and all its subdomains.${exact}`;
}

function readNetworkName(place: Place, field: Field, operator: Operator): string | undefined {
  const text = String(place.value);
  if (field.type === 'email' && !isUnder(operator)) {
    const isDomain = /^(\*?@)?[^@]*$/.test(text) && text.includes('.');
    const fix = isDomain ? hostFix(text, field, operator) : 'Write one address, as in ana@example.com.';
    return normalEmail(text) ?? mismatch(place, field, 'is not a plain email address', fix);
  }
  const host = normalHost(text);
  if (host === undefined) return mismatch(place, field, 'is not a host', hostFix(text, field, operator));
  if (/^\d+(\.\d+){0,2}\.?$/.test(text)) {
    return mismatch(
      place,
      field,
      `means the one address ${host}`,
      'There are no address ranges: list whole addresses.',
    );
  }
  return host;
}

function readText(place: Place, field: Field, operator: Operator, vocabulary: Vocabulary): string | undefined {
  if (typeof place.value !== 'string') {
    const fix = `Put it in quotes: ${quoted(place.bare ?? place.shown)}.`;
    return mismatch(place, field, `YAML reads as the ${typeof place.value} ${place.value}`, fix);
  }
  if (field.type === 'path') return readPath(place);
  if (field.type === 'host' || field.type === 'email') return readNetworkName(place, field, operator);
  const known = vocabulary[field.type];
  return known ? known.read(place) : place.value;
}

function readValue(
  place: Place,
  index: number,
  field: Field,
  operator: Operator,
  names: Vocabulary,
): Value | undefined {
  const { value } = place;
  switch (field.type) {
    case 'integer':
    case 'number':
      return readNumber(place, field, operator);
    case 'boolean':
      if (typeof value === 'boolean') return value;
      return mismatch(place, field, 'is not a boolean', 'Write true or false, with no quotes.');
    case 'hour':
      if (isIntegerIn(value, 0, 23)) return value;
      return mismatch(place, field, 'is not an hour', 'Write a whole number from 0 to 23, in UTC.');
    case 'weekday':
      return readWeekday(place, field);
    case 'time': {
      // A date is a whole day: above and below leave it out, and between takes it in.
      const time = parseDate(String(value), operator === 'above' || index === 1 ? 'last' : 'first');
      return time ?? mismatch(place, field, 'is not a time', `Write ${DATE_FORMS}.`);
    }
    default:
      return readText(place, field, operator, names);
  }
}

const ascending = (a: Value, b: Value): number =>
  typeof a === 'string' ? byUtf8(a, String(b)) : Number(a) - Number(b);

export function readValues(place: Place, field: Field, operator: Operator, names: Vocabulary): Value[] | undefined {
  if (!operator.endsWith('equals')) checkBrackets(place);
  if (place.isFaulty) return undefined;
  const values = place.items().flatMap((item, index) => readValue(item, index, field, operator, names) ?? []);
  if (place.isFaulty) return undefined;
  if (operator !== 'between') return [...new Set(values)].sort(ascending);
  if (Number(values[0]) <= Number(values[1])) return values;
  const wraps = field.type === 'hour' || field.type === 'weekday';
  const fix = wraps ? 'For a range that wraps round, list its values with in.' : 'Put the low end first.';
  return place.report(`${place.owner} can never match: between starts above its end.`, fix);
}
