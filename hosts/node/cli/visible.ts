const HIDDEN = /[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]|(?! )\p{Zs}/gu;

const escapeUnits = (character: string): string =>
  Array.from(
    { length: character.length },
    (_, at) => `\\u${character.charCodeAt(at).toString(16).padStart(4, '0')}`,
  ).join('');

/** Spells out control, bidirectional and invisible characters, so that text cannot move the cursor or hide. */
export const visible = (text: string): string => text.replace(HIDDEN, escapeUnits);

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
