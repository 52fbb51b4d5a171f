// A slot is a field that some rule reads. A call fills the slots of its own operation, and the rules read them.
import { Span } from '../bytes';
import { Names } from '../names';
import { OperationSet } from './operation-set';

export const enum Type {
  Integer,
  Number,
  Boolean,
  String,
  Path,
  Host,
  Email,
  Opaque,
  List,
  Object,
}

export const TYPES = 'integer number boolean string path host email opaque list object';

@final
export class Value {
  next: Value | null = null;

  constructor(
    readonly type: Type,
    readonly number: f64,
    readonly text: Span | null,
  ) {}
}

let currentCall: u64 = 0;

/** Empties every slot at once, so that a call does not pay for the slots of other operations. */
export function emptySlots(): void {
  currentCall++;
}

@final
export class Slot {
  readonly declaredBy: OperationSet = new OperationSet();
  // Slots are kept but values are not: `first` and `lacking` mean something only during the call numbered `call`.
  private call: u64 = 0;
  private first: Value | null = null;
  private lacking: bool = false;

  get values(): Value | null {
    return this.call === currentCall ? this.first : null;
  }

  /** Whether the field is absent or empty, or is so in any element of a list around it. */
  get absent(): bool {
    return this.call !== currentCall || this.lacking;
  }

  add(value: Value): void {
    this.enter();
    value.next = this.first;
    this.first = value;
  }

  markAbsent(): void {
    this.enter();
    this.lacking = true;
  }

  private enter(): void {
    if (this.call === currentCall) return;
    this.call = currentCall;
    this.first = null;
    this.lacking = false;
  }
}

@final
export class Slots {
  private readonly slots: Slot[] = [];

  constructor(private readonly fields: Names) {
    for (let i = 0; i < fields.count; i++) this.slots.push(new Slot());
  }

  find(field: Span): Slot | null {
    const index = this.fields.indexOf(field);
    return index < 0 ? null : this.slots[index];
  }
}
