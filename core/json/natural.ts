// Natural numbers in static memory, with just the arithmetic that exact number conversion needs.

/** The largest value is 790 digits, or its match in powers of two and five: under 2,700 bits. */
const MAX_LIMBS: i32 = 96;

export const NATURAL_BYTES: i32 = 4 + 4 * MAX_LIMBS;

/** `size` limbs of 32 bits follow the object, the lowest first. The highest is never zero. */
@final
@unmanaged
export class Natural {
  private size: i32;

  set(value: u64): Natural {
    this.size = 0;
    for (; value !== 0; value >>= 32) this.setLimb(this.size++, value);
    return this;
  }

  multiplyAdd(factor: u32, addend: u32): void {
    let carry = <u64>addend;
    for (let i = 0; i < this.size; i++) {
      carry += this.limb(i) * factor;
      this.setLimb(i, carry);
      carry >>= 32;
    }
    if (carry === 0) return;
    assert(this.size < MAX_LIMBS);
    this.setLimb(this.size++, carry);
  }

  /** Multiplies by `base`^`count` for a base of 2 or 5, or by 1 if `count` is negative. */
  multiplyByPower(base: u32, count: i32): void {
    while (count > 0) {
      let factor: u32 = 1;
      for (; count > 0 && factor < 1 << 29; count--) factor *= base;
      this.multiplyAdd(factor, 0);
    }
  }

  /** Rounds down. */
  divide(divisor: u32): void {
    let rest: u64 = 0;
    for (let i = this.size - 1; i >= 0; i--) {
      rest = (rest << 32) | this.limb(i);
      this.setLimb(i, rest / divisor);
      rest %= divisor;
    }
    if (this.limb(this.size - 1) === 0) this.size--;
  }

  compare(other: Natural): i32 {
    if (this.size !== other.size) return this.size - other.size;
    for (let i = this.size - 1; i >= 0; i--) {
      if (this.limb(i) !== other.limb(i)) return this.limb(i) > other.limb(i) ? 1 : -1;
    }
    return 0;
  }

  /** Stores the 128 bits from the highest set bit down, low word first. The value is at least 2^128, and is changed. */
  storeLeadingBits(target: usize): void {
    this.multiplyAdd(1 << clz(<u32>this.limb(this.size - 1)), 0);
    v128.store(target, v128.load(changetype<usize>(this) + ((this.size - 4) << 2), 4));
  }

  @inline
  private limb(index: i32): u64 {
    return load<u32>(changetype<usize>(this) + (index << 2), 4);
  }

  @inline
  private setLimb(index: i32, value: u64): void {
    store<u32>(changetype<usize>(this) + (index << 2), <u32>value, 4);
  }
}
