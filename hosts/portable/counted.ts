/** "4,096". Not by locale: loading that data takes longer than most commands do. */
export const grouped = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ',');

/** "1 receipt", "4,096 receipts". Only for nouns whose plural adds an s. */
export const counted = (count: number, noun: string): string => `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
