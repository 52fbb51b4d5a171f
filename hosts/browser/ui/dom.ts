// The page is built from elements and text nodes alone. No string is ever parsed as markup.
import { visible } from '../../portable/visible.js';

export type Child = Node | string | false | null | undefined;

type Attributes = Record<string, string | number | boolean | undefined | ((event: never) => unknown)>;

const toNodes = (children: Child[]): (Node | string)[] =>
  children.flatMap((child) => (child ? [typeof child === 'string' ? visible(child) : child] : []));

/** An attribute named `onclick` or the like takes a listener. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name.slice(2), value as EventListener);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? '' : String(value));
  }
  element.append(...toNodes(children));
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...toNodes(children));
}

export const byId = <Found extends HTMLElement>(id: string): Found => document.getElementById(id) as Found;

/** One of the symbols in page.html. */
export function icon(name: string): SVGElement {
  const [svg, use] = ['svg', 'use'].map((tag) => document.createElementNS('http://www.w3.org/2000/svg', tag));
  use?.setAttribute('href', `#icon-${name}`);
  svg?.setAttribute('class', 'icon');
  svg?.setAttribute('aria-hidden', 'true');
  svg?.append(use as SVGElement);
  return svg as SVGElement;
}

/** Pairs whose value is empty are left out. */
export function facts(pairs: [string, Child][], className = 'facts'): HTMLElement {
  const present = pairs.filter(([, value]) => value);
  const items = present.map(([name, value]) => h('div', {}, h('dt', {}, name), h('dd', {}, value)));
  return h('dl', { class: className }, ...items);
}

export const mono = (text: string | undefined): Child => text && h('code', {}, text);

export function jsonBlock(value: unknown): HTMLElement {
  const block = h('pre', { tabindex: 0 });
  block.textContent = JSON.stringify(value, null, 2).split('\n').map(visible).join('\n');
  return block;
}

/** An error's message as a sentence, with what it has in backticks set as code. */
export function sentence(message: string): Child[] {
  const text = `${message.replace(/^[a-z]+(?=[ ,:])/, (word) => word.charAt(0).toUpperCase() + word.slice(1))}.`;
  return text.split('`').map((part, index) => (index % 2 === 1 ? mono(part) : part));
}

export function download(name: string, content: Blob): void {
  const url = URL.createObjectURL(content);
  h('a', { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

const SLICE_MS = 25;
let sliceStarted = 0;

/** Lets the page draw and take input, once a slice of time is used up. Timers would be throttled in a hidden tab. */
export async function pause(): Promise<void> {
  if (performance.now() - sliceStarted < SLICE_MS) return;
  await new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
  sliceStarted = performance.now();
}
