// The calling convention of docs/abi.md, and the memory model behind it.
//
// There is no collector. Each call allocates upwards from the kept mark, and the next call's `input` takes all of it
// back. So a global, or an object that was kept, must never point at anything that a later call allocated.
import { SLACK, Span, Writer } from './bytes';
import { takeProblem } from './problem';

const ABI_VERSION: i32 = 1;
const MAX_SECTIONS: i32 = 4;
const ANSWERED: u32 = 0;
const REFUSED: u32 = 1;

const result = memory.data(8 + 8 * MAX_SECTIONS);
let keptEnd: usize = 0;
let inputStart: usize = 0;

export function abi_version(): i32 {
  return ABI_VERSION;
}

/** Starts a call: frees the previous one's memory and gives the address for `capacity` bytes of input. */
export function input(capacity: i32): usize {
  if (keptEnd === 0) keep();
  takeProblem();
  heap.reset();
  heap.alloc(keptEnd - __heap_base);
  inputStart = heap.alloc(capacity + SLACK);
  return inputStart;
}

/** Keeps everything allocated so far, this call's input included, for the life of the instance. */
export function keep(): void {
  keptEnd = heap.alloc(0);
}

/** A call's input: lines, of which the last may be followed by raw bytes. */
@final
export class Input {
  private text: Span;
  private position: i32 = 0;

  constructor(length: i32) {
    this.text = new Span(inputStart, length);
  }

  get done(): bool {
    return this.position >= this.text.length;
  }

  line(): Span {
    const newline = this.text.indexOf(0x0a, this.position);
    const line = this.text.slice(this.position, newline < 0 ? this.text.length : newline);
    this.position = newline < 0 ? this.text.length : newline + 1;
    return line;
  }

  rest(): Span {
    return this.text.slice(this.position, this.text.length);
  }
}

export function answer(
  first: Span,
  second: Span | null = null,
  third: Span | null = null,
  fourth: Span | null = null,
): usize {
  store<u32>(result, ANSWERED);
  store<u32>(result, 0, 4);
  addSection(first);
  addSection(second);
  addSection(third);
  addSection(fourth);
  return result;
}

/** Refuses the input as a whole. The one section is the code, a space, and a sentence for a person. */
export function refuse(code: string, detail: Span): usize {
  answer(new Writer().ascii(code).byte(0x20).bytes(detail).span());
  store<u32>(result, REFUSED);
  return result;
}

/** Refuses with the problem that a reader noted. */
export function refuseProblem(code: string): usize {
  return refuse(code, takeProblem()!);
}

function addSection(section: Span | null): void {
  if (section === null) return;
  const count = load<u32>(result, 4);
  store<u32>(result + (count << 3), <u32>section.start, 8);
  store<u32>(result + (count << 3), section.length, 12);
  store<u32>(result, count + 1, 4);
}
