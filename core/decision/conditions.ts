// Rules only strengthen, so doubt must make them match. A positive operator therefore ignores letter case and
// Unicode spelling in paths and addresses, and a negative one compares them exactly.
// Nothing here allocates, since it runs once for each value of each condition and each element of a list.
import { Condition, Operator, Rule } from '../authority/rules';
import { Type, Value } from '../authority/slots';
import { Span } from '../bytes';
import { hostUnder, Places, pathsOverlap, pathUnder, sameText } from './places';

export function ruleMatches(rule: Rule, taints: u32, places: Places | null): bool {
  const conditions = rule.conditions;
  for (let i = 0; i < conditions.length; i++) {
    if (conditionMatches(unchecked(conditions[i]), taints, places) !== rule.needsAll) return !rule.needsAll;
  }
  return rule.needsAll;
}

function conditionMatches(condition: Condition, taints: u32, places: Places | null): bool {
  const slot = condition.slot;
  if (slot === null) return (condition.taints & taints) !== 0;
  if (slot.absent && condition.matchesAbsent) return true;
  for (let value = slot.values; value !== null; value = value!.next) {
    if (value.text === null ? numberMatches(condition, value.number) : textMatches(condition, value, places))
      return true;
  }
  return false;
}

function isNegative(operator: Operator): bool {
  return operator === Operator.NotEquals || operator === Operator.NotIn || operator === Operator.NotUnder;
}

function numberMatches(condition: Condition, value: f64): bool {
  const numbers = condition.numbers;
  if (numbers.length === 0) return true;
  if (condition.operator === Operator.Above) return value > unchecked(numbers[0]);
  if (condition.operator === Operator.Below) return value < unchecked(numbers[0]);
  if (condition.operator === Operator.Between) return value >= numbers[0] && value <= numbers[1];
  return numbers.includes(value) !== isNegative(condition.operator);
}

function textMatches(condition: Condition, value: Value, places: Places | null): bool {
  const texts = condition.texts;
  const negative = isNegative(condition.operator);
  const members = condition.members;
  if (texts.length === 0) return true;
  if (members !== null && value.type !== Type.Path && value.type !== Type.Email)
    return members.has(value.text!) !== negative;
  for (let i = 0; i < texts.length; i++) {
    if (relates(condition.operator, value, unchecked(texts[i]), !negative, places)) return !negative;
  }
  return negative;
}

function relates(operator: Operator, value: Value, other: Span, loosely: bool, places: Places | null): bool {
  const text = value.text!;
  if (value.type === Type.Path) {
    const known = places!;
    if (!loosely) return pathRelates(operator, text, known.resolved(other), false);
    const folded = known.folded(text);
    return (
      pathRelates(operator, folded, known.folded(known.resolved(other)), true) ||
      pathRelates(operator, folded, known.folded(other), true)
    );
  }
  if (operator >= Operator.Under) return hostUnder(text, other);
  return sameText(text, other, loosely);
}

function pathRelates(operator: Operator, path: Span, other: Span, ignoreCase: bool): bool {
  if (operator === Operator.Overlaps) return pathsOverlap(path, other);
  return operator >= Operator.Under ? pathUnder(path, other, ignoreCase) : sameText(path, other, ignoreCase);
}
