const HIDDEN = /[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]|(?! )\p{Zs}/gu;

const spell = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Spells out control, bidirectional and invisible characters, so that text cannot move the cursor or hide. */
export const visible = (text: string): string => text.replace(HIDDEN, (found) => found.split('').map(spell).join(''));
