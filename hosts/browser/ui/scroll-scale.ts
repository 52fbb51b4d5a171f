// Browsers cap an element's height at 17 to 33 million pixels, which a million rows exceed. Past a safe height the
// scroll bar stands for the list in proportion.

const MAX_HEIGHT = 8_000_000;

export interface ScrollScale {
  /** Of the element that makes the scroll bar. */
  height: number;
  /** The furthest that the list itself can be scrolled. */
  maxOffset: number;
  /** Pixels of the list for each pixel of scrolling: 1 unless the list is too tall. */
  ratio: number;
}

export function scrollScale(listHeight: number, viewHeight: number): ScrollScale {
  const height = Math.min(listHeight, MAX_HEIGHT);
  const maxOffset = Math.max(0, listHeight - viewHeight);
  return { height, maxOffset, ratio: height === listHeight ? 1 : maxOffset / (height - viewHeight) };
}
