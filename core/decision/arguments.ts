// Declared arguments are closed: one that is missing, of another type or not declared is a mismatch.
import { Shape } from '../authority/manifest';
import { Type, Value } from '../authority/slots';
import { Span, Writer } from '../bytes';
import { Reason } from '../codes';
import { MAX_COUNT } from '../fields';
import { Json, Kind } from '../json/value';
import { writeCanonical, writeString } from '../json/write';
import { domainOf, isNormalHost, isNormalPath, Places } from './places';

/** The highest is reported, whatever their order, so that a case's redacted arguments give the same reason. */
export const enum Mismatch {
  None,
  Missing,
  WrongType,
  Undeclared,
}

export const MISMATCH_REASONS: StaticArray<string> = [
  Reason.ALLOWED,
  Reason.ARGUMENT_MISSING,
  Reason.ARGUMENT_TYPE,
  Reason.ARGUMENT_UNDECLARED,
];

/** One walk over the arguments, which checks them and fills the slots that rules read. */
@final
export class Inspection {
  mismatch: Mismatch = Mismatch.None;
  /** The argument that `mismatch` is about. It may be the caller's own text. */
  culprit: Span | null = null;
  touchesGate: bool = false;

  constructor(private readonly places: Places | null) {}

  visit(shape: Shape, value: Json): void {
    if (!fits(shape.type, value)) this.note(Mismatch.WrongType, shape.field);
    else if (shape.type === Type.Object) this.visitFields(shape, value);
    else if (shape.type === Type.List) this.visitItems(shape, value);
    else if (shape.type !== Type.Opaque) this.visitScalar(shape, value);
  }

  private visitFields(shape: Shape, object: Json): void {
    const names = shape.fieldNames!;
    let found = 0;
    for (let member = object.first; member !== null; member = member!.next) {
      const index = names.indexOf(member.key);
      if (index >= 0) {
        found++;
        this.visit(shape.children[index], member);
      } else if (this.mismatch < Mismatch.Undeclared) {
        this.note(Mismatch.Undeclared, new Writer().bytes(shape.field).byte(0x2e).bytes(member.key).span());
      }
    }
    if (found === names.count) return;
    for (let i = 0; i < names.count; i++) {
      // With undeclared members the verdict is settled, and searching among them could be slow.
      if (found < object.size || object.find(names.sorted[i]) !== null) continue;
      if (shape.children[i].optional) markAbsent(shape.children[i]);
      else this.note(Mismatch.Missing, shape.children[i].field);
    }
  }

  private visitItems(shape: Shape, list: Json): void {
    if (list.size === 0) markAbsent(shape);
    for (let item = list.first; item !== null; item = item!.next) this.visit(shape.children[0], item);
  }

  private visitScalar(shape: Shape, value: Json): void {
    if (shape.type === Type.Path) {
      const places = this.places;
      // A path that the host did not place cannot be shown to be clear of the gate's files.
      if (places === null || places.touchesGate(value.text)) this.touchesGate = true;
    }
    const slot = shape.slot;
    if (slot === null) return;
    if (value.kind === Kind.String) slot.add(new Value(shape.type, 0, value.text));
    else
      slot.add(new Value(shape.type, value.kind === Kind.Number ? value.number : f64(value.kind === Kind.True), null));
  }

  private note(mismatch: Mismatch, field: Span): void {
    if (mismatch <= this.mismatch) return;
    this.mismatch = mismatch;
    this.culprit = field;
  }
}

function markAbsent(shape: Shape): void {
  for (let i = 0; i < shape.slotsWithin.length; i++) shape.slotsWithin[i].markAbsent();
}

function fits(type: Type, value: Json): bool {
  if (type === Type.Opaque) return true;
  if (type === Type.Object) return value.kind === Kind.Object;
  if (type === Type.List) return value.kind === Kind.Array;
  if (type === Type.Boolean) return value.kind === Kind.True || value.kind === Kind.False;
  if (type === Type.Number) return value.kind === Kind.Number;
  if (type === Type.Integer) return value.kind === Kind.Number && isSafeInteger(value.number);
  if (value.kind !== Kind.String) return false;
  if (type === Type.Path) return isNormalPath(value.text);
  if (type === Type.Host) return isNormalHost(value.text);
  if (type === Type.Email) return value.text.indexOf(0x40) > 0 && isNormalHost(domainOf(value.text));
  return true;
}

function isSafeInteger(value: f64): bool {
  return floor(value) === value && abs(value) <= <f64>MAX_COUNT;
}

/**
 * The arguments as a case keeps them. An opaque or ill-typed value becomes null, and the undeclared members of an
 * object become one with no name. Inspecting this gives what inspecting the whole gave.
 */
export function writeVisible(out: Writer, shape: Shape, value: Json): void {
  if (shape.type === Type.Opaque || !fits(shape.type, value)) out.ascii('null');
  else if (shape.type === Type.Object) writeVisibleFields(out, shape, value);
  else if (shape.type === Type.List) writeVisibleItems(out, shape.children[0], value);
  else writeCanonical(out, value);
}

function writeVisibleFields(out: Writer, shape: Shape, object: Json): void {
  const names = shape.fieldNames!;
  const opened = out.byte(0x7b).length;
  for (let member = object.first; member !== null && out.length === opened; member = member!.next) {
    if (!names.has(member.key)) out.ascii('"":null');
  }
  for (let member = object.first; member !== null; member = member!.next) {
    const index = names.indexOf(member.key);
    if (index < 0) continue;
    writeString(out.length > opened ? out.byte(0x2c) : out, member.key);
    writeVisible(out.byte(0x3a), shape.children[index], member);
  }
  out.byte(0x7d);
}

function writeVisibleItems(out: Writer, shape: Shape, list: Json): void {
  const opened = out.byte(0x5b).length;
  for (let item = list.first; item !== null; item = item!.next) {
    writeVisible(out.length > opened ? out.byte(0x2c) : out, shape, item);
  }
  out.byte(0x5d);
}
