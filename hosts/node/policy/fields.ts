// What a condition's field is, for the operations of one rule.
import type { Operator } from '../../portable/payloads.js';
import type { Argument } from './arguments.js';
import type { Place } from './place.js';
import { closest, shortened, suggestion } from './wording.js';

export type FieldType =
  Exclude<Argument['type'], 'opaque' | 'object'> | 'capability' | 'agent' | 'taint' | 'time' | 'hour' | 'weekday';

export interface Field {
  name: string;
  type: FieldType;
  isMany: boolean;
  canBeAbsent: boolean;
}

/** The arguments of each operation that a rule covers. */
export type Covered = [operation: string, args: Map<string, Argument>][];

const CALL_FIELDS = new Map<string, FieldType>([
  ['capability', 'capability'],
  ['agent', 'agent'],
  ['subject', 'string'],
  ['tenant', 'string'],
  ['purpose', 'string'],
  ['taints', 'taint'],
  ['time', 'time'],
  ['time.hour', 'hour'],
  ['time.weekday', 'weekday'],
]);

const EQUALITY: Operator[] = ['equals', 'not-equals', 'in', 'not-in'];
const ORDER: Operator[] = ['above', 'below', 'between'];
const OPERATORS_BY_TYPE: Record<FieldType, Operator[]> = {
  integer: [...EQUALITY, ...ORDER],
  number: [...EQUALITY, ...ORDER],
  hour: [...EQUALITY, ...ORDER],
  weekday: [...EQUALITY, ...ORDER],
  time: ORDER,
  boolean: ['equals', 'not-equals'],
  string: EQUALITY,
  capability: EQUALITY,
  agent: EQUALITY,
  taint: [],
  host: [...EQUALITY, 'under', 'not-under'],
  email: [...EQUALITY, 'under', 'not-under'],
  path: [...EQUALITY, 'under', 'not-under', 'overlaps'],
};

export const operatorsFor = ({ type, isMany }: Field): Operator[] =>
  isMany ? [...OPERATORS_BY_TYPE[type], 'has'] : OPERATORS_BY_TYPE[type];

const isReadable = (argument: Argument): argument is Argument & { type: FieldType } =>
  argument.type !== 'opaque' && argument.type !== 'object';

const readableNames = (args: Map<string, Argument>): string[] =>
  [...args].flatMap(([name, argument]) => (isReadable(argument) ? [name] : []));

const isInside = (inner: string, outer: string): boolean =>
  inner === outer || inner.startsWith(`${outer}.`) || inner.startsWith(`${outer}[`);

const reads = (place: Place): string => `${place.owner} reads ${shortened(String(place.value))}`;

function reportUnreadable(place: Place, name: string, [operation, args]: Covered[number], covered: Covered): undefined {
  const [opaque] = [...args].find(([outer, { type }]) => type === 'opaque' && isInside(name, outer)) ?? [];
  const declaring = covered.find(([, other]) => other.has(name))?.[0];
  const undeclared = `${reads(place)}, which ${operation} does not declare.`;
  if (!args.has(name) && declaring !== undefined) {
    return place.report(undeclared, `Give the rule only operations that do, as in operations: [${declaring}].`);
  }
  if (opaque === 'args') return place.report(undeclared, `Add args to ${operation}: without them, rules see none.`);
  if (opaque !== undefined) {
    return place.report(
      `${reads(place)}, but ${opaque} of ${operation} is opaque.`,
      'Declare a type that rules can see.',
    );
  }
  if (args.get(name)?.type === 'object') {
    const member = readableNames(args).find((inner) => isInside(inner, name));
    const fix = member ? `Name one of its members, such as ${member}.` : 'Declare a member that rules can see.';
    return place.report(`${reads(place)}, which is an object.`, fix);
  }
  return place.report(undeclared, suggestion(name, readableNames(args), 'Arguments are declared under args.'));
}

function resolveArgument(place: Place, covered: Covered): Field | undefined {
  const written = String(place.value);
  const name = written.replace(/(\[\]){1,16}$/, '');
  const [first] = covered;
  if (!first) return place.report(`${reads(place)}, but there are no operations.`, 'Declare one, or remove the rule.');
  const model = first[1].get(name);
  if (!model || !isReadable(model)) return reportUnreadable(place, name, first, covered);
  if (name !== written && !model.declared.startsWith('list')) {
    return place.report(`${reads(place)}, which is not a list.`, `Did you mean ${name}?`);
  }
  const field: Field = { name, type: model.type, isMany: model.isMany, canBeAbsent: model.isMany };
  const widened = (declared: string) => declared.replace('integer', 'number');
  for (const entry of covered) {
    const argument = entry[1].get(name);
    if (!argument || !isReadable(argument)) return reportUnreadable(place, name, entry, covered);
    if (argument.declared !== model.declared && widened(argument.declared) !== widened(model.declared)) {
      const types = `${model.declared} in ${first[0]} but ${argument.declared} in ${entry[0]}`;
      return place.report(`${reads(place)}, which is ${types}.`, 'Write one rule for each type.');
    }
    if (argument.type === 'number') field.type = 'number';
    field.canBeAbsent ||= argument.isOptional;
  }
  return field;
}

/** `covered` is undefined if one of the operations is faulty; an argument then gives no field and no report. */
export function resolveField(place: Place, covered: Covered | undefined): Field | undefined {
  const name = String(place.value);
  const type = CALL_FIELDS.get(name);
  if (type) return { name, type, isMany: type === 'taint', canBeAbsent: type === 'string' };
  if (name.startsWith('args.')) return covered && resolveArgument(place, covered);
  const args = covered?.[0] ? readableNames(covered[0][1]) : [];
  const argument = closest(`args.${name}`, args) ?? closest(name, args);
  const fix = argument ? `Did you mean ${argument}?` : suggestion(name, [...CALL_FIELDS.keys(), 'args.NAME']);
  return place.report(`${reads(place)}, which is not a field.`, fix);
}
