import type { Log, LogKind } from '../ports.js';
import type { Disk } from './disk.js';

export function segmentName(stream: string, kind: LogKind, segment: number): string {
  return `${stream}${kind === 'fallback' ? '-fallback' : ''}-${String(segment).padStart(6, '0')}.jsonl`;
}

export function parseSegmentName(name: string): { stream: string; kind: LogKind; segment: number } | undefined {
  const [, stream, fallback, digits] = /^([0-9a-f]{16})(-fallback)?-(\d{6,15})\.jsonl$/.exec(name) ?? [];
  return stream ? { stream, kind: fallback ? 'fallback' : 'primary', segment: Number(digits) } : undefined;
}

/** One file for each segment. Every operation opens it by name, so a folder that was swapped is noticed. */
export class FileLog implements Log {
  constructor(
    private readonly disk: Disk,
    private readonly folder: string,
    private readonly stream: string,
    private readonly kind: LogKind,
  ) {}

  get location(): string {
    return this.disk.identify(this.folder);
  }

  segments(): { number: number; size: number }[] {
    const found = this.disk.list(this.folder).flatMap(({ name, size }) => {
      const parsed = parseSegmentName(name);
      return parsed && name === segmentName(this.stream, this.kind, parsed.segment)
        ? [{ number: parsed.segment, size }]
        : [];
    });
    return found.sort((left, right) => left.number - right.number);
  }

  read(segment: number, offset: number, length: number): Uint8Array | null {
    return this.disk.read(this.#path(segment), offset, length);
  }

  append(segment: number, offset: number, bytes: Uint8Array): Promise<Uint8Array> {
    const append = (): Promise<Uint8Array> => this.disk.append(this.#path(segment), offset, bytes);
    return offset === 0 ? this.disk.makeFolder(this.folder, true).then(append) : append();
  }

  async rewrite(segment: number, offset: number, bytes: Uint8Array): Promise<void> {
    await this.disk.overwrite(this.#path(segment), offset, bytes, null);
    await this.disk.flush(this.#path(segment));
  }

  cut(segment: number, size: number): Promise<void> {
    return size === 0 ? this.disk.remove(this.#path(segment)) : this.disk.truncate(this.#path(segment), size);
  }

  #path(segment: number): string {
    return `${this.folder}/${segmentName(this.stream, this.kind, segment)}`;
  }
}
