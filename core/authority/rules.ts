// The rule bundle, compiled: each operation gets the list of rules that concern it, and each condition its slot.
import { Span } from '../bytes';
import { choiceOf, closed, has, listOf, nameOf, textOf } from '../fields';
import { Json, Kind } from '../json/value';
import { canonical } from '../json/write';
import { Names } from '../names';
import { reject } from '../problem';
import { Manifest } from './manifest';
import { OperationSet } from './operation-set';
import { Slot, Slots } from './slots';

const MAX_RULES: i32 = 256;
const MAX_CONDITIONS: i32 = 64;
const MAX_VALUES: i32 = 128;

/** In order of strength. */
export const enum Verdict {
  Allow,
  Ask,
  Deny,
  Quarantine,
}

export const VERDICTS: StaticArray<string> = ['allow', 'ask', 'deny', 'quarantine'];

export const enum Operator {
  Equals,
  In,
  Has,
  NotEquals,
  NotIn,
  Above,
  Below,
  Between,
  Under,
  NotUnder,
  Overlaps,
}

const OPERATORS = 'equals in has not-equals not-in above below between under not-under overlaps';
const CALL_FIELDS = 'agent capability purpose subject taints tenant time time.hour time.weekday';

@final
export class Condition {
  readonly operator: Operator;
  /** Null for a condition on taints. */
  readonly slot: Slot | null;
  /** A rule is never skipped unless it says so. */
  readonly matchesAbsent: bool;
  readonly numbers: f64[] = [];
  readonly texts: Span[] = [];
  /** The same texts, for a search by halves. */
  members: Names | null = null;
  taints: u32 = 0;

  constructor(condition: Json, rule: Span, operations: OperationSet, slots: Slots, manifest: Manifest) {
    const field = textOf(condition, 'field');
    const values = listOf(condition, 'values', MAX_VALUES);
    this.operator = <Operator>choiceOf(textOf(condition, 'operator'), OPERATORS);
    this.slot = field.is('taints') ? null : slots.find(field);
    this.matchesAbsent = !has(condition, 'absent') || choiceOf(textOf(condition, 'absent'), 'skip match') === 1;
    closed(condition, 'absent field operator values');
    for (let value = values.first; value !== null; value = value!.next) {
      if (value.kind === Kind.String) this.texts.push(value.text);
      else if (value.kind === Kind.Number) this.numbers.push(value.number);
      else if (value.kind === Kind.True || value.kind === Kind.False)
        this.numbers.push(value.kind === Kind.True ? 1 : 0);
    }
    if (this.operator < Operator.Under) this.members = new Names(this.texts);
    if (field.is('taints')) this.taints = manifest.taints.maskOf(condition, 'values');
    if (!this.fitsOperator(values.size)) reject('the rule', rule, 'has values that do not fit their operator');
    if (!field.startsWith('args')) choiceOf(field, CALL_FIELDS);
    else if (!operations.within(this.slot!.declaredBy))
      reject('the rule', rule, 'reads an argument that is not declared');
  }

  private fitsOperator(count: i32): bool {
    const operator = this.operator;
    if (count === 0 || max(this.numbers.length, this.texts.length) !== count) return false;
    if (this.slot === null) return operator === Operator.Has;
    if (operator === Operator.Above || operator === Operator.Below) return this.numbers.length === 1;
    if (operator === Operator.Between) return this.numbers.length === 2;
    return operator < Operator.Under || this.texts.length === count;
  }
}

@final
export class Rule {
  readonly id: Span;
  readonly effect: Verdict;
  readonly needsAll: bool;
  readonly operations: OperationSet;
  readonly conditions: Condition[] = [];

  constructor(rule: Json, slots: Slots, manifest: Manifest) {
    this.id = nameOf(rule, 'id');
    this.effect = <Verdict>(Verdict.Ask + choiceOf(textOf(rule, 'effect'), 'ask deny quarantine'));
    this.needsAll = choiceOf(textOf(rule, 'match'), 'any all') === 1;
    this.operations = has(rule, 'operations') ? manifest.setOf(rule) : manifest.everything();
    closed(rule, 'conditions effect id match operations');
    let previous: Span | null = null;
    for (let item = listOf(rule, 'conditions', MAX_CONDITIONS).first; item !== null; item = item!.next) {
      const text = canonical(item);
      if (previous !== null && previous.compare(text) >= 0) reject('the rule', this.id, 'has conditions out of order');
      previous = text;
      this.conditions.push(new Condition(item, this.id, this.operations, slots, manifest));
    }
    if (this.conditions.length === 0) reject('the rule', this.id, 'has no condition');
  }
}

/** One slot for each field that the bundle reads. The manifest is bound to them before the rules are compiled. */
export function slotsOf(bundle: Json): Slots {
  const fields: Span[] = [];
  for (let rule = listOf(bundle, 'rules', MAX_RULES).first; rule !== null; rule = rule!.next) {
    for (let item = listOf(rule, 'conditions', MAX_CONDITIONS).first; item !== null; item = item!.next) {
      fields.push(textOf(item, 'field'));
    }
  }
  return new Slots(new Names(fields));
}

@final
export class Rules {
  readonly byOperation: Rule[][] = [];
  readonly agent: Slot | null;
  readonly capability: Slot | null;
  readonly purpose: Slot | null;
  readonly subject: Slot | null;
  readonly tenant: Slot | null;
  readonly time: Slot | null;
  readonly hour: Slot | null;
  readonly weekday: Slot | null;

  constructor(bundle: Json, slots: Slots, manifest: Manifest) {
    this.agent = slots.find(Span.of('agent'));
    this.capability = slots.find(Span.of('capability'));
    this.purpose = slots.find(Span.of('purpose'));
    this.subject = slots.find(Span.of('subject'));
    this.tenant = slots.find(Span.of('tenant'));
    this.time = slots.find(Span.of('time'));
    this.hour = slots.find(Span.of('time.hour'));
    this.weekday = slots.find(Span.of('time.weekday'));
    closed(bundle, 'rules');
    for (let i = 0; i < manifest.operations.length; i++) this.byOperation.push([]);
    let previous: Span | null = null;
    for (let item = listOf(bundle, 'rules', MAX_RULES).first; item !== null; item = item!.next) {
      const rule = new Rule(item, slots, manifest);
      if (previous !== null && previous.compare(rule.id) >= 0)
        reject('the rule', rule.id, 'is repeated or out of order');
      previous = rule.id;
      for (let i = 0; i < this.byOperation.length; i++) if (rule.operations.has(i)) this.byOperation[i].push(rule);
    }
  }
}
