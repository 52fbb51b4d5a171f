// The tools that the signed manifest pins for one server, against those that the server offers now.
import { isDeepStrictEqual } from 'node:util';
import type { Authority } from '../../portable/authority.js';
import { type Fields, isObject } from './jsonrpc.js';

export type Tool = Fields & { name: string };

export interface Pin {
  operation: string;
  tool: Tool;
}

export const isTool = (value: unknown): value is Tool => isObject(value) && typeof value.name === 'string';

/** Both go through JSON, as a pin has, so that `-0` and `1e999` compare as they are stored. */
export const sameTool = (a: unknown, b: unknown): boolean =>
  isDeepStrictEqual(JSON.parse(JSON.stringify(a)), JSON.parse(JSON.stringify(b)));

/** A policy file takes broken characters for a sign of the wrong encoding, so they are pinned as question marks. */
export const pinnable = (instructions: string): string => instructions.toWellFormed().replaceAll('\ufffd', '?');

export class Catalog {
  /** False while the server's whole list could not be had, which says nothing against its tools. */
  isListed = false;
  #instructions: string | undefined;
  #pins = new Map<string, Pin>();
  #offered = new Map<string, Tool>();
  /** By operation: the pins that the server's definitions match. */
  #usable = new Map<string, Pin>();
  readonly #reported = new Set<string>();

  constructor(
    readonly prefix: string,
    private readonly warn: (text: string) => void,
  ) {}

  get usable(): ReadonlyMap<string, Pin> {
    return this.#usable;
  }

  operationOf(name: string): string | undefined {
    return this.#pins.get(name)?.operation;
  }

  /** True if the pins are not what they were. */
  pin({ operations, release }: Authority): boolean {
    const before = this.#pins;
    this.#instructions = release.adapter.body.payload.servers?.[this.prefix]?.instructions;
    this.#pins = new Map();
    for (const [operation, { handler }] of operations) {
      if (!handler || !('server' in handler) || handler.server !== this.prefix) continue;
      const tool = JSON.parse(handler.tool) as Tool;
      this.#pins.set(tool.name, { operation, tool });
    }
    this.#match();
    return !isDeepStrictEqual(before, this.#pins);
  }

  /** Takes the server's whole list, or one page of it, and gives the pinned definitions that a model may see of it. */
  offer(listed: unknown[], isWhole: boolean): Tool[] {
    const page = new Map<string, Tool>();
    // Of two definitions under one name, nobody can say which the server would run.
    for (const tool of listed.filter(isTool)) page.set(tool.name, page.has(tool.name) ? { name: tool.name } : tool);
    if (isWhole) this.#offered = page;
    else for (const [name, tool] of page) if (this.#pins.has(name)) this.#offered.set(name, tool);
    this.#match();
    return [...page.keys()].flatMap((name) => {
      const pin = this.#pins.get(name);
      if (pin && this.#usable.has(pin.operation)) return [pin.tool];
      this.#report(`the tool ${JSON.stringify(name)} ${pin ? 'has changed' : 'is not in the policy'}, so it is hidden`);
      return [];
    });
  }

  /** Instructions reach the model as a tool's description does, so they are pinned too. */
  admits(instructions: unknown): boolean {
    if (instructions === undefined) return true;
    if (typeof instructions === 'string' && pinnable(instructions) === this.#instructions) return true;
    this.#report("the server's instructions have changed, so they are left out");
    return false;
  }

  #match(): void {
    const matching = [...this.#pins.values()].filter(({ tool }) =>
      sameTool(tool, this.#offered.get(tool.name) ?? null),
    );
    this.#usable = new Map(matching.map((pin) => [pin.operation, pin]));
  }

  #report(finding: string): void {
    if (this.#reported.has(finding) || this.#reported.size >= 1024) return;
    this.#reported.add(finding);
    this.warn(`${finding}. To review it, run \`forewrit mcp init --prefix ${this.prefix}\` with this server`);
  }
}
