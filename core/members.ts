import { Span, Writer } from './bytes';
import { writeString } from './json/write';

/** Writes one JSON object. The result is canonical if the caller gives the members in key order. */
@final
export class Members {
  private empty: bool = true;

  constructor(readonly out: Writer) {
    out.byte(0x7b);
  }

  /** Starts a member, whose value the caller writes. */
  key(name: string): Writer {
    if (!this.empty) this.out.byte(0x2c);
    this.empty = false;
    return this.out.byte(0x22).ascii(name).ascii('":');
  }

  /** JSON as it is. Like the two below, it leaves out a member that is null. */
  json(name: string, value: Span | null): Members {
    if (value !== null) this.key(name).bytes(value);
    return this;
  }

  text(name: string, value: Span | null): Members {
    if (value !== null) writeString(this.key(name), value);
    return this;
  }

  code(name: string, value: string | null): Members {
    if (value !== null) this.key(name).byte(0x22).ascii(value).byte(0x22);
    return this;
  }

  count(name: string, value: i64): Members {
    this.key(name).decimal(value);
    return this;
  }

  flag(name: string, value: bool): Members {
    this.key(name).ascii(value ? 'true' : 'false');
    return this;
  }

  end(): Writer {
    return this.out.byte(0x7d);
  }
}

/** Gathers the elements of one JSON array. */
@final
export class Items {
  private out: Writer = new Writer().byte(0x5b);

  /** Starts an element, which the caller writes. */
  next(): Writer {
    return this.out.length > 1 ? this.out.byte(0x2c) : this.out;
  }

  end(): Span {
    return this.out.byte(0x5d).span();
  }
}
