export const MAX_OPERATIONS: i32 = 1024;

const BYTES: i32 = MAX_OPERATIONS >> 3;

/** Operations of one manifest, by their numbers. */
@final
export class OperationSet {
  private readonly bits: usize = heap.alloc(BYTES);

  constructor() {
    memory.fill(this.bits, 0, BYTES);
  }

  add(index: i32): void {
    store<u8>(this.bits + (index >> 3), load<u8>(this.bits + (index >> 3)) | ((<u8>1) << (<u8>(index & 7))));
  }

  has(index: i32): bool {
    return ((<u32>load<u8>(this.bits + (index >> 3)) >> (index & 7)) & 1) !== 0;
  }

  within(other: OperationSet): bool {
    for (let i = 0; i < BYTES; i += 8) if ((load<u64>(this.bits + i) & ~load<u64>(other.bits + i)) !== 0) return false;
    return true;
  }
}
