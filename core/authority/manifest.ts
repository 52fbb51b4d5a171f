// The adapter manifest: operations and their declared arguments.
import { Span, Writer } from '../bytes';
import { choiceOf, closed, flagOf, has, keysOf, objectOf, textOf, textsOf } from '../fields';
import { Json } from '../json/value';
import { isName, Names } from '../names';
import { reject } from '../problem';
import { MAX_OPERATIONS, OperationSet } from './operation-set';
import { Slot, Slots, TYPES, Type } from './slots';
import { Taints } from './taints';

/** No operation may start with this, so that administration and recovery are never reachable by a call. */
export const RESERVED_PREFIX = 'forewrit.';

@final
export class Shape {
  readonly type: Type;
  readonly optional: bool;
  slot: Slot | null = null;
  /** The slots of this shape and of everything inside it. */
  readonly slotsWithin: Slot[] = [];
  /** A list's one element shape, or an object's fields in the order of `fieldNames`. */
  readonly children: Shape[] = [];
  fieldNames: Names | null = null;

  /** `field` is the name by which rules read it. The parser's depth limit bounds the recursion. */
  constructor(
    shape: Json,
    readonly field: Span,
    slots: Slots,
    operation: i32,
  ) {
    this.type = <Type>choiceOf(textOf(shape, 'type'), TYPES);
    this.optional = flagOf(shape, 'optional');
    closed(shape, 'fields items optional type');
    if (this.type === Type.List) this.readItems(objectOf(shape, 'items'), slots, operation);
    else if (this.type === Type.Object) this.readFields(objectOf(shape, 'fields'), slots, operation);
    else if (this.type !== Type.Opaque) this.bind(slots.find(field), operation);
  }

  private readItems(items: Json, slots: Slots, operation: i32): void {
    let innermost = items;
    while (textOf(innermost, 'type').is('list')) innermost = objectOf(innermost, 'items');
    const field = new Writer().bytes(this.field).ascii(textOf(innermost, 'type').is('object') ? '[]' : '');
    this.adopt(new Shape(items, field.span(), slots, operation));
  }

  private readFields(fields: Json, slots: Slots, operation: i32): void {
    const names = keysOf(fields);
    this.fieldNames = names;
    const shapes = names.arrange(fields);
    for (let i = 0; i < names.count; i++) {
      if (names.sorted[i].length === 0) reject('an argument has no name');
      const field = new Writer().bytes(this.field).byte(0x2e).bytes(names.sorted[i]).span();
      this.adopt(new Shape(shapes[i], field, slots, operation));
    }
  }

  private adopt(child: Shape): void {
    this.children.push(child);
    for (let i = 0; i < child.slotsWithin.length; i++) this.slotsWithin.push(child.slotsWithin[i]);
  }

  private bind(slot: Slot | null, operation: i32): void {
    if (slot === null) return;
    this.slot = slot;
    this.slotsWithin.push(slot);
    slot.declaredBy.add(operation);
  }
}

@final
export class Operation {
  readonly capability: Span;
  readonly args: Shape;
  readonly taints: u32;
  readonly needsApprovals: bool;
  /** What its receipts say of its code. Null if the manifest leaves that to the gate's embedder. */
  code: Span | null = null;

  constructor(
    readonly name: Span,
    readonly index: i32,
    operation: Json,
    slots: Slots,
    taints: Taints,
  ) {
    this.capability = textOf(operation, 'capability');
    this.args = new Shape(objectOf(operation, 'args'), Span.of('args'), slots, index);
    this.taints = taints.maskOf(operation, 'taints');
    this.needsApprovals = has(operation, 'approval');
    choiceOf(this.capability, 'read write disclose transform communicate execute');
    closed(operation, 'approval args base capability handler taints');
    if (has(operation, 'handler')) {
      const handler = objectOf(operation, 'handler');
      const isModule = has(handler, 'module');
      closed(handler, isModule ? 'export module' : 'server tool');
      this.code = Span.of(isModule ? 'measured' : 'pinned');
    } else if (this.capability.is('execute')) reject('the operation', name, 'needs a handler');
    if (!isName(name) || name.startsWith(RESERVED_PREFIX))
      reject('the operation name', name, 'is reserved or not valid');
  }
}

@final
export class Manifest {
  readonly taints: Taints;
  readonly operations: Operation[] = [];
  private readonly names: Names;

  constructor(payload: Json, slots: Slots) {
    const operations = objectOf(payload, 'operations');
    this.taints = new Taints(payload);
    this.names = keysOf(operations);
    closed(payload, 'operations servers taints');
    if (operations.size > MAX_OPERATIONS) reject('the manifest is over the limit of 1,024 operations');
    const declarations = this.names.arrange(operations);
    for (let i = 0; i < min(this.names.count, MAX_OPERATIONS); i++) {
      this.operations.push(new Operation(this.names.sorted[i], i, declarations[i], slots, this.taints));
    }
  }

  find(name: Span): Operation | null {
    const index = this.names.indexOf(name);
    return index < 0 || index >= this.operations.length ? null : this.operations[index];
  }

  /** The operations that `parent.operations` lists. */
  setOf(parent: Json): OperationSet {
    const set = new OperationSet();
    const names = textsOf(parent, 'operations');
    for (let i = 0; i < names.length; i++) {
      const operation = this.find(names[i]);
      if (operation === null) reject('the operation', names[i], 'is not in the manifest');
      else set.add(operation.index);
    }
    return set;
  }

  everything(): OperationSet {
    const set = new OperationSet();
    for (let i = 0; i < this.operations.length; i++) set.add(i);
    return set;
  }
}
