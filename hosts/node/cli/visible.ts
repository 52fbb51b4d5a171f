import { visible } from '../../portable/visible.js';

export { visible };

/** Keeps line ends. JSON stays the same JSON. */
export const visibleLines = (text: string): string => text.split('\n').map(visible).join('\n');

/** Rows as aligned columns. */
export function columns(rows: string[][], indent = ''): string {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  return rows
    .map(
      (row) =>
        indent +
        row
          .map((cell, column) => cell.padEnd(widths[column] ?? 0))
          .join('  ')
          .trimEnd(),
    )
    .join('\n');
}
