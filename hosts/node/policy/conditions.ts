import type { Condition, Operator } from '../../portable/payloads.js';
import { type Field, operatorsFor } from './fields.js';
import { byUtf8 } from './names.js';
import type { Place } from './place.js';
import { readValues, type Vocabulary } from './values.js';
import { OPERATORS } from './vocabulary.js';
import { listed } from './wording.js';

function readOperator(place: Place, field: Field): Operator | undefined {
  const [operator, second] = OPERATORS.filter((name) => place.at(name).value !== undefined);
  const fitting = operatorsFor(field);
  const choices = `Use ${listed(fitting, 'or')}.`;
  if (!operator) return place.report(`${place.owner} has a condition on ${field.name} with no operator.`, choices);
  if (second) {
    const message = `${place.owner} has both ${operator} and ${second} in one condition.`;
    return place.at(second).reportKey(message, 'Write a condition for each.');
  }
  if (fitting.includes(operator)) return operator;
  const message = `${place.owner} cannot use ${operator} on ${field.name}, whose type is ${field.type}.`;
  return place.at(operator).reportKey(message, choices);
}

export function compileCondition(place: Place, field: Field, vocabulary: Vocabulary): Condition | undefined {
  const operator = readOperator(place, field);
  const values = operator && readValues(place.at(operator), field, operator, vocabulary);
  const absent = place.at('absent').value as Condition['absent'];
  if (field.canBeAbsent && !absent) {
    const message = `${place.owner} reads ${field.name}, which can be ${field.isMany ? 'empty' : 'absent'}.`;
    return place.report(message, 'Add absent: match if the condition should then match, or absent: skip if not.');
  }
  if (!operator || !values) return undefined;
  return { ...(field.canBeAbsent && { absent }), field: field.name, operator, values };
}

/** Sorted by canonical JSON, without repeats. */
export function inCanonicalOrder(conditions: Condition[]): Condition[] {
  const canonical = (condition: Condition) => JSON.stringify(condition, ['absent', 'field', 'operator', 'values']);
  const unique = new Map(conditions.map((condition) => [canonical(condition), condition]));
  return [...unique].sort(([a], [b]) => byUtf8(a, b)).map(([, condition]) => condition);
}
