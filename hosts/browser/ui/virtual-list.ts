// A grid that holds elements only for the rows in sight.
import { fill, h } from './dom.js';
import { type ScrollScale, scrollScale } from './scroll-scale.js';

export interface ListOptions {
  label: string;
  heading: HTMLElement;
  renderRow(index: number): HTMLElement;
  onSelect(index: number): void;
}

export class VirtualList {
  readonly element: HTMLElement;
  readonly #scroller: HTMLElement;
  readonly #spacer: HTMLElement;
  readonly #rows = h('div', { role: 'rowgroup' });
  #count = 0;
  #selected = -1;
  #rowHeight = 1;
  #scale: ScrollScale = scrollScale(0, 0);
  /** How far the list is scrolled. It is kept here, since a scaled scroll bar is too coarse to hold it. */
  #offset = 0;
  #expectedScrollTop = 0;
  #drawn = new Map<number, HTMLElement>();

  constructor(private readonly options: ListOptions) {
    this.#spacer = h('div', { role: 'presentation' }, h('div', { class: 'window', role: 'presentation' }, this.#rows));
    this.#scroller = h('div', { class: 'scroller', role: 'presentation', tabindex: -1 }, this.#spacer);
    const attributes = { class: 'grid', role: 'grid', tabindex: 0, 'aria-label': options.label };
    this.element = h('div', attributes, options.heading, this.#scroller);
    this.element.addEventListener('keydown', (event) => this.#onKey(event));
    this.#scroller.addEventListener('focus', () => this.element.focus({ preventScroll: true }));
    this.#scroller.addEventListener('scroll', () => this.#onScroll());
    this.#scroller.addEventListener('wheel', (event) => this.#onWheel(event), { passive: false });
    new ResizeObserver(() => this.#measure()).observe(this.#scroller);
  }

  /** `selected` is -1 for none. */
  reset(count: number, selected: number): void {
    this.#count = count;
    this.#offset = 0;
    this.#drawn.clear();
    this.element.setAttribute('aria-rowcount', String(count + 1));
    this.#measure();
    this.highlight(selected);
  }

  highlight(index: number): void {
    this.#selected = index;
    const top = index * this.#rowHeight;
    const lowest = top + this.#rowHeight - this.#scroller.clientHeight;
    this.#scrollTo(index < 0 ? this.#offset : Math.min(top, Math.max(lowest, this.#offset)));
  }

  #measure(): void {
    const viewHeight = this.#scroller.clientHeight;
    this.#rowHeight = Number.parseFloat(getComputedStyle(this.element).getPropertyValue('--row-height')) || 1;
    this.#scale = scrollScale(this.#count * this.#rowHeight, viewHeight);
    this.#spacer.style.height = `${this.#scale.height}px`;
    this.#spacer.style.setProperty('--view-height', `${Math.min(viewHeight, this.#scale.height)}px`);
    this.#scrollTo(this.#offset);
  }

  #scrollTo(offset: number): void {
    this.#offset = Math.max(0, Math.min(offset, this.#scale.maxOffset));
    this.#scroller.scrollTop = this.#offset / this.#scale.ratio;
    this.#expectedScrollTop = this.#scroller.scrollTop;
    this.#draw();
  }

  #onScroll(): void {
    const { scrollTop } = this.#scroller;
    if (scrollTop === this.#expectedScrollTop) return;
    this.#expectedScrollTop = scrollTop;
    this.#offset = Math.max(0, Math.min(scrollTop * this.#scale.ratio, this.#scale.maxOffset));
    this.#draw();
  }

  /** A scaled list would race under the wheel, so it is moved by the wheel's own distance. */
  #onWheel(event: WheelEvent): void {
    const isAtEnd = event.deltaY < 0 ? this.#offset === 0 : this.#offset === this.#scale.maxOffset;
    if (this.#scale.ratio === 1 || event.ctrlKey || isAtEnd) return;
    event.preventDefault();
    const unit = [1, this.#rowHeight, this.#scroller.clientHeight][event.deltaMode] as number;
    this.#scrollTo(this.#offset + event.deltaY * unit);
  }

  #onKey(event: KeyboardEvent): void {
    const page = Math.floor(this.#scroller.clientHeight / this.#rowHeight);
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: Infinity,
      Home: -Infinity,
      Enter: this.#selected < 0 ? 1 : 0,
    };
    const step = steps[event.key];
    if (step === undefined || this.#count === 0) return;
    event.preventDefault();
    const from = this.#selected < 0 ? Math.ceil(this.#offset / this.#rowHeight) - 1 : this.#selected;
    this.options.onSelect(Math.max(0, Math.min(from + step, this.#count - 1)));
  }

  #draw(): void {
    const first = Math.floor(this.#offset / this.#rowHeight);
    const end = Math.min(this.#count, Math.ceil((this.#offset + this.#scroller.clientHeight) / this.#rowHeight));
    const drawn = new Map<number, HTMLElement>();
    for (let index = first; index < end; index++) {
      const row = this.#drawn.get(index) ?? this.#render(index);
      row.setAttribute('aria-selected', String(index === this.#selected));
      drawn.set(index, row);
    }
    this.#drawn = drawn;
    fill(this.#rows, ...drawn.values());
    this.#rows.style.transform = `translateY(${first * this.#rowHeight - this.#offset}px)`;
    this.element.setAttribute('aria-activedescendant', drawn.get(this.#selected)?.id ?? '');
  }

  #render(index: number): HTMLElement {
    const row = this.options.renderRow(index);
    row.id = `row-${index}`;
    row.setAttribute('aria-rowindex', String(index + 2));
    row.addEventListener('click', () => this.options.onSelect(index));
    return row;
  }
}
