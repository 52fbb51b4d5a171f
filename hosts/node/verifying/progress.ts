const BAR_CELLS = 30;
const REDRAW_MS = 100;
const CLEAR_LINE = '\r\x1b[K';

export interface Progress {
  add(bytes: number): void;
  clear(): void;
}

/** Draws on standard error, and only if that is a terminal. */
export function progressBar(totalBytes: number): Progress {
  let done = 0;
  let drawnAt = -REDRAW_MS;
  const { stderr } = process;
  return {
    add(bytes) {
      done += bytes;
      if (!stderr.isTTY || performance.now() - drawnAt < REDRAW_MS) return;
      drawnAt = performance.now();
      const share = Math.min(1, done / totalBytes);
      const bar = '#'.repeat(Math.round(share * BAR_CELLS)).padEnd(BAR_CELLS, '.');
      stderr.write(`${CLEAR_LINE}verifying [${bar}] ${Math.floor(share * 100)}%`);
    },
    clear() {
      if (stderr.isTTY && done > 0) stderr.write(CLEAR_LINE);
    },
  };
}
