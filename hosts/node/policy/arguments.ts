// Declared arguments: from names and types to a Shape, and from a Shape to the names that rules use.
import type { ScalarType, Shape } from '../../portable/payloads.js';
import { LIMITS } from './limits.js';
import type { Place } from './place.js';
import { quoted } from './wording.js';

/** The step from a list to its items. No argument has this name, since names have no brackets. */
const ITEMS = '[]';
const NAME_PART = /^([^.[\]]+)((?:\[\])*)$/;

type Branch = Map<string, Branch | Leaf>;
type Leaf = { type: ScalarType; optional: boolean };

function readSteps(name: string, place: Place): string[] | undefined {
  const steps: string[] = [];
  for (const part of name.split('.')) {
    const [, member, lists = ''] = NAME_PART.exec(part) ?? [];
    const message = () => `${place.owner} cannot have an argument named ${quoted(name)}.`;
    if (member === undefined) return place.reportKey(message(), 'Use . and [] only as in items[].price.');
    if (member === '__proto__') return place.reportKey(message(), 'Rename it: JavaScript gives that name a meaning.');
    steps.push(member);
    for (let count = 0; count < lists.length / ITEMS.length; count++) steps.push(ITEMS);
  }
  return steps;
}

/** Adds what `steps` lead to, and says whether that agrees with the earlier declarations. */
function insert(root: Branch, steps: string[], last: Branch | Leaf): boolean {
  let branch = root;
  for (const [index, step] of steps.entries()) {
    const isListAndObject = branch.size > 0 && branch.has(ITEMS) !== (step === ITEMS);
    const isLast = index === steps.length - 1;
    const existing = branch.get(step);
    if (isListAndObject || (existing && (isLast || !(existing instanceof Map)))) return false;
    const next = existing ?? (isLast ? last : new Map());
    branch.set(step, next);
    if (next instanceof Map) branch = next;
  }
  return true;
}

function declare(root: Branch, place: Place, above: string[]): void {
  for (const [name, member] of place.entries()) {
    const own = readSteps(name, member);
    if (!own) continue;
    const words = typeof member.value === 'string' ? member.value.split(/ +/) : undefined;
    const steps = [...above, ...own, ...(words ?? []).filter((word) => word === 'list').map(() => ITEMS)];
    const last = words ? { type: words.at(-1) as ScalarType, optional: words[0] === 'optional' } : new Map();
    if (steps.length > LIMITS.argumentDepth) {
      const message = `${member.label} is nested ${steps.length} deep; the limit is ${LIMITS.argumentDepth}.`;
      member.reportKey(message, 'Declare an outer part as opaque.');
    } else if (steps.join('.').length > LIMITS.argumentNameLength) {
      member.reportKey(
        `${member.label} has a name longer than ${LIMITS.argumentNameLength} characters.`,
        'Shorten it.',
      );
    } else if (member.entries().length > 0) {
      declare(root, member, steps);
    } else if (!insert(root, steps, last)) {
      const fix = 'Declare each argument once: as a value, as a list, or by its members.';
      member.reportKey(`${member.label} conflicts with an earlier declaration.`, fix);
    }
  }
}

/** Only an object's member can be missing, so a list takes over its items' optionality. */
function toShape(node: Branch | Leaf): { shape: Shape; optional: boolean } {
  if (!(node instanceof Map)) return { shape: { type: node.type }, optional: node.optional };
  const items = node.get(ITEMS);
  if (items) {
    const { shape, optional } = toShape(items);
    return { shape: { type: 'list', items: shape }, optional };
  }
  const fields = [...node].map(([name, member]): [string, Shape] => {
    const { shape, optional } = toShape(member);
    return [name, optional ? { ...shape, optional } : shape];
  });
  return {
    shape: { type: 'object', fields: Object.fromEntries(fields) },
    optional: fields.every(([, field]) => field.optional),
  };
}

export function compileArguments(place: Place): Shape {
  if (place.value === undefined) return { type: 'opaque' };
  const root: Branch = new Map();
  declare(root, place, []);
  return toShape(root).shape;
}

export interface Argument {
  /** The type of its elements, if it is a list. */
  type: ScalarType | 'object';
  /** Such as `list of string`. */
  declared: string;
  /** Whether it is a list or inside one. */
  isMany: boolean;
  /** Whether it, or anything that it is inside, is optional. */
  isOptional: boolean;
}

/** Every argument by its name in rules, such as `args.items[].price`. A list of plain values has no final []. */
export function argumentsByField(args: Shape): Map<string, Argument> {
  const found = new Map<string, Argument>();
  const visit = (field: string, shape: Shape, inList: boolean, inOptional: boolean): void => {
    let [element, lists] = [shape, 0];
    for (; element.type === 'list'; lists++) element = element.items;
    const [isMany, isOptional] = [inList || lists > 0, inOptional || shape.optional === true];
    found.set(field, { type: element.type, declared: 'list of '.repeat(lists) + element.type, isMany, isOptional });
    if (element.type !== 'object') return;
    for (const [name, member] of Object.entries(element.fields)) {
      visit(`${field}${ITEMS.repeat(lists)}.${name}`, member, isMany, isOptional);
    }
  };
  visit('args', args, false, false);
  return found;
}
