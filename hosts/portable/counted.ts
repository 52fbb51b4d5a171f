/** "1 receipt", "4,096 receipts". Only for nouns whose plural adds an s. */
export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
