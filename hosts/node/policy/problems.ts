import { ForewritError } from '../../portable/errors.js';
import { LIMITS } from './limits.js';
import { printable } from './wording.js';

export interface Problem {
  file: string;
  line: number;
  column: number;
  message: string;
  fix: string;
}

export class PolicyError extends ForewritError {
  override readonly name: string = 'PolicyError';

  constructor(readonly problems: Problem[]) {
    const lines = problems.map(
      ({ file, line, column, message, fix }) => `${printable(file)}:${line}:${column}: ${message} ${fix}`,
    );
    if (problems.length >= LIMITS.problems) lines.push(`Stopped after ${LIMITS.problems} problems.`);
    super('POLICY-INVALID', lines.join('\n'));
  }
}

/** Gathers the mistakes in one file. It throws at the limit, which also bounds the work spent on suggestions. */
export class Problems {
  private readonly found: Problem[] = [];

  constructor(
    private readonly file: string,
    private readonly text: string,
  ) {}

  add(offset: number, message: string, fix: string): void {
    const lines = this.text.slice(0, offset).split('\n');
    const column = (lines.at(-1) ?? '').length + 1;
    this.found.push({ file: this.file, line: lines.length, column, message: printable(message), fix: printable(fix) });
    if (this.found.length >= LIMITS.problems) this.throwIfAny();
  }

  /** For a mistake after which nothing more can be read. */
  stop(offset: number, message: string, fix: string): never {
    this.add(offset, message, fix);
    throw this.error();
  }

  throwIfAny(): void {
    if (this.found.length > 0) throw this.error();
  }

  private error(): PolicyError {
    return new PolicyError(this.found.toSorted((a, b) => a.line - b.line || a.column - b.column));
  }
}
