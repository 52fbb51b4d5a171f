// Whether one value can meet several conditions. Each condition changes its answer only at the values that it names,
// so it is enough to try those and their neighbours.
import type { Condition } from '../../portable/payloads.js';
import type { FieldType } from './fields.js';
import type { Value } from './values.js';

export type Test = Pick<Condition, 'operator' | 'values'>;

/** A label or path component that no policy can name. */
const UNNAMED = '\0';

function candidates(type: FieldType, value: Value): Value[] {
  if (typeof value === 'boolean') return [true, false];
  if (typeof value === 'string') return [value, type === 'path' ? `${value}/${UNNAMED}` : `${UNNAMED}.${value}`];
  if (type !== 'number') return [Math.ceil(value) - 1, Math.round(value), Math.floor(value) + 1];
  const step = Math.max(Math.abs(value) * Number.EPSILON, Number.MIN_VALUE);
  return [value - step, value, value + step];
}

function isUnder(type: FieldType, name: string, roots: Set<Value>): boolean {
  if (roots.has(name) || (type === 'path' && (roots.has('/') || roots.has('.')))) return true;
  const separators = type === 'path' ? '/' : '.@';
  for (let at = 0; at < name.length; at++) {
    if (!separators.includes(name.charAt(at))) continue;
    if (roots.has(type === 'path' ? name.slice(0, at) : name.slice(at + 1))) return true;
  }
  return false;
}

function predicate(type: FieldType, { operator, values }: Test): (value: Value) => boolean {
  const [low, high] = [Number(values[0]), Number(values[1])];
  const named = new Set(values);
  const isWanted = !operator.startsWith('not-');
  switch (operator) {
    case 'above':
      return (value) => Number(value) > low;
    case 'below':
      return (value) => Number(value) < low;
    case 'between':
      return (value) => Number(value) >= low && Number(value) <= high;
    case 'under':
    case 'not-under':
      return (value) => isUnder(type, String(value), named) === isWanted;
    case 'overlaps':
      return () => true;
    default:
      return (value) => named.has(value) === isWanted;
  }
}

/** Paths compare without letter case, and only with others that start from the same folder. */
function comparablePaths(tests: Test[]): Test[] {
  const paths = tests.flatMap(({ values }) => values.map(String));
  const isRelative = (path: string) => !path.startsWith('/') && !path.startsWith('..');
  if (!paths.every(isRelative) && !paths.every((path) => path.startsWith('/'))) return [];
  const folded = (path: Value) => String(path).normalize().toLowerCase();
  return tests.map(({ operator, values }) => ({ operator, values: values.map(folded) }));
}

export function isSatisfiable(type: FieldType, written: Test[]): boolean {
  const tests = type === 'path' ? comparablePaths(written) : written;
  const isExclusion = ({ operator }: Test) => operator.startsWith('not-') || operator === 'overlaps';
  if (type !== 'boolean' && tests.every(isExclusion)) return true;
  const predicates = tests.map((test) => predicate(type, test));
  const passes = (value: Value) => predicates.every((holds) => holds(value));
  const listing = tests.find(({ operator }) => operator === 'equals' || operator === 'in');
  if (listing) return listing.values.some(passes);
  const named = new Set(tests.flatMap(({ values }) => values));
  return [...named].some((value) => candidates(type, value).some(passes));
}
