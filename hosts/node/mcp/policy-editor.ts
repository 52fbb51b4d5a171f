// Writes a server into the text of forewrit.yaml. It adds what is new and follows what has changed, and leaves the
// person's own choices and comments. The server's text goes in only as quoted values, never as a comment or as syntax.
import { Document, isMap, isNode, isSeq, type Node, parseDocument, Scalar, type YAMLMap } from 'yaml';
import { ForewritError } from '../../portable/errors.js';
import { visible } from '../cli/visible.js';
import { sha256Hex } from '../digest.js';
import { pinnable, sameTool, type Tool } from './catalog.js';
import { capabilityOf, type Declarations, declareArguments, isReadOnly } from './declare.js';
import { type Fields, fieldsOf } from './jsonrpc.js';
import { promptOperation, readOperation, resumeTool } from './names.js';
import type { Survey } from './survey.js';

const HEADER = ' After editing, run `forewrit publish`. The gate reads only what has been published.';
const PINS_NOTE = ' The definitions that a person accepted. `forewrit mcp init` writes them: do not edit them.';
const DEFAULT_AGENT = 'assistant';
const NOISE = ['mcp', 'server', 'servers', 'secure'];

export interface Wishes {
  prefix: string | undefined;
  agent: string | undefined;
  isLocal: boolean;
  revokedLeases: string[];
}

export interface Edited {
  text: string;
  prefix: string;
  agent: string;
}

/** `saved` must be a policy that compiles, or undefined where there is no file yet. */
export function addServer(saved: string | undefined, server: Survey, wishes: Wishes): Edited {
  const document: Document =
    saved === undefined
      ? Object.assign(new Document({}), { commentBefore: HEADER })
      : parseDocument(saved.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n'), { merge: true });
  const editor = new Editor(document, server, wishes);
  editor.edit();
  const text = print(document).replace(/\n/g, saved?.includes('\r\n') ? '\r\n' : '\n');
  return { text: (saved?.startsWith('\ufeff') ? '\ufeff' : '') + text, prefix: editor.prefix, agent: editor.agent };
}

/** The library prints invisible characters as they are, and in a file they could hide text from its reviewer. */
function print(document: Document): string {
  const servers = Object.values<Fields>(document.toJS({ maxAliasCount: -1 }).mcp);
  return servers
    .map(({ instructions = '' }) => JSON.stringify(instructions))
    .reduce(
      (text, quoted) => text.replaceAll(`instructions: ${quoted}`, visible),
      document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }),
    );
}

const listOf = (value: unknown): string[] => [value ?? []].flat() as string[];

class Editor {
  readonly prefix: string;
  readonly agent: string;
  /** The policy as it was, with its aliases and merges resolved. */
  readonly #before: Record<string, Record<string, Fields> | undefined>;
  readonly #pins: Map<string, { operation: string; tool: Tool }>;
  readonly #added: string[] = [];
  readonly #asked: string[] = [];

  constructor(
    private readonly document: Document,
    private readonly server: Survey,
    private readonly wishes: Wishes,
  ) {
    this.#before = document.toJS({ maxAliasCount: -1 });
    this.prefix = wishes.prefix ?? this.#guessPrefix();
    this.agent = wishes.agent ?? this.#guessAgent();
    this.#pins = this.#pinsOf(this.prefix);
  }

  edit(): void {
    const { prefix, server } = this;
    const isKnown = Object.hasOwn(this.#before.mcp ?? {}, prefix);
    const pins = new Map<string, string>();
    this.#map('operations');
    for (const tool of server.tools.filter(({ name }) => name !== resumeTool(prefix))) {
      const pin = this.#pins.get(tool.name);
      if (pin && sameTool(pin.tool, tool)) continue;
      const operation = pin?.operation ?? operationFor(prefix, tool.name);
      if (pin) this.#follow(operation, pin.tool, tool);
      else this.#declare(operation, capabilityOf(tool), declareArguments(tool, this.wishes.isLocal));
      if (!pin && !isReadOnly(tool)) this.#asked.push(operation);
      pins.set(operation, visible(JSON.stringify(tool)).replaceAll('\ufffd', '\\ufffd'));
    }
    // Where the server is known and these are missing, the person has taken them out.
    if (!isKnown && server.hasResources) this.#declare(readOperation(prefix), 'read', new Map([['uri', 'string']]));
    if (!isKnown && server.hasPrompts) {
      const args = new Map(Object.entries({ name: 'string', arguments: 'optional opaque' }));
      this.#declare(promptOperation(prefix), 'read', args);
    }
    this.#lease();
    this.#ask();
    this.#writePins(pins);
  }

  #declare(operation: string, capability: string, args: Declarations | undefined): void {
    if (!this.#before.operations?.[operation])
      this.#map('operations').set(
        operation,
        this.document.createNode({ capability, args: args && this.#inline(args) }),
      );
    this.#added.push(operation);
  }

  /** Changes only what the new definition changes, so that a type which the person corrected stays. */
  #follow(operation: string, was: Tool, is: Tool): void {
    const declared = this.#before.operations?.[operation];
    if (!declared) return;
    if (isReadOnly(was) && !isReadOnly(is)) {
      this.#asked.push(operation);
      if (declared.capability === 'read') this.#map('operations', operation).set('capability', capabilityOf(is));
    }
    const [before, after] = [was, is].map((tool) => declareArguments(tool, this.wishes.isLocal));
    if (!after || (before && !declared.args)) return;
    const dropped = [...(before?.keys() ?? [])].filter((name) => !after.has(name));
    const changed = [...after].filter(([name, type]) => before?.get(name) !== type);
    for (const name of dropped) this.#map('operations', operation, 'args').delete(name);
    for (const [name, type] of changed) this.#map('operations', operation, 'args').set(name, type);
  }

  #lease(): void {
    const name = this.#freeName(`mcp-${this.prefix}`, (name) => !this.wishes.revokedLeases.includes(name));
    if (this.#before.leases?.[name]) {
      this.#extend(['leases', name], 'agents', [this.agent]);
      this.#extend(['leases', name], 'operations', this.#added);
    } else if (this.#added.length > 0) {
      const lease = { agents: this.#inline([this.agent]), operations: this.#added, expires: '90d' };
      this.#map('leases').set(name, this.document.createNode(lease));
    }
  }

  /** A rule that the person has narrowed would not hold every call of a new tool, so that gets another. */
  #ask(): void {
    if (this.#asked.length === 0) return;
    const name = this.#freeName(`mcp-${this.prefix}-ask`, (name) => {
      const rule = this.#before.rules?.[name];
      return !rule || Boolean(rule.effect === 'ask' && rule.operations && !rule.all && !rule.any);
    });
    if (this.#before.rules?.[name]) this.#extend(['rules', name], 'operations', this.#asked);
    else this.#map('rules').set(name, this.document.createNode({ effect: 'ask', operations: this.#asked }));
  }

  #writePins(pins: Map<string, string>): void {
    if (!this.document.has('mcp')) {
      const key = Object.assign(new Scalar('mcp'), { commentBefore: PINS_NOTE, spaceBefore: true });
      this.document.set(key, null);
    }
    const entry = this.#map('mcp', this.prefix);
    const { instructions } = this.server;
    const quoted = (text: string, type: Scalar.Type): Scalar => Object.assign(new Scalar(text), { type });
    if (instructions === undefined) entry.delete('instructions');
    else entry.set('instructions', quoted(pinnable(instructions), Scalar.QUOTE_DOUBLE));
    for (const [operation, pin] of pins)
      this.#map('mcp', this.prefix, 'tools').set(operation, quoted(pin, Scalar.QUOTE_SINGLE));
  }

  #extend(path: string[], key: string, names: string[]): void {
    const present = listOf(this.#valueAt([...path, key]));
    const missing = names.filter((name) => !present.includes(name));
    if (missing.length === 0) return;
    const parent = this.#map(...path);
    const list = parent.get(key, true);
    if (isSeq(list)) for (const name of missing) list.add(name);
    else parent.set(key, this.document.createNode([...present, ...missing]));
  }

  /** The map at a path. One that is absent, empty or an alias there is written out first. */
  #map(...path: string[]): YAMLMap {
    let map = this.document.contents as YAMLMap;
    for (const [index, key] of path.entries()) {
      const found: unknown = map.get(key, true);
      if (!isMap(found)) {
        const made = this.document.createNode(fieldsOf(this.#valueAt(path.slice(0, index + 1))));
        if (isNode(found)) made.commentBefore = [found.commentBefore, found.comment].filter(Boolean).join('\n') || null;
        map.set(key, made);
      }
      map = map.get(key, true) as unknown as YAMLMap;
      if (map.items.length === 0 && index === 0) map.flow = false;
    }
    return map;
  }

  #valueAt(path: string[]): unknown {
    return path.reduce(
      (value: unknown, key) => (Object.hasOwn(fieldsOf(value), key) ? fieldsOf(value)[key] : undefined),
      this.#before,
    );
  }

  #inline(value: unknown): Node {
    return this.document.createNode(value, { flow: true });
  }

  #freeName(stem: string, fits: (name: string) => boolean): string {
    let name = stem;
    for (let count = 2; !fits(name); count++) name = `${stem}-${count}`;
    return name;
  }

  #pinsOf(prefix: string): Map<string, { operation: string; tool: Tool }> {
    const pins = Object.entries(fieldsOf(this.#valueAt(['mcp', prefix, 'tools'])));
    const tools = pins.map(([operation, text]) => ({ operation, tool: JSON.parse(text as string) as Tool }));
    return new Map(tools.map((pin) => [pin.tool.name, pin]));
  }

  /** A server names itself, so it must not take another's place by taking its name. */
  #guessPrefix(): string {
    const words = this.server.name.toLowerCase().match(/[a-z0-9]+/g) ?? [];
    const prefix =
      words
        .filter((word) => !NOISE.includes(word))
        .join('-')
        .slice(0, 32)
        .replace(/^forewrit$/, '') || 'server';
    const pins = this.#pinsOf(prefix);
    if (pins.size === 0 || this.server.tools.some(({ name }) => pins.has(name))) return prefix;
    throw new ForewritError(
      'USAGE',
      `the prefix ${prefix} belongs to a server with other tools. Choose one with --prefix`,
    );
  }

  /** Taints add up by agent, so a second server goes to the first one's agent. */
  #guessAgent(): string {
    const leases = Object.entries(this.#before.leases ?? {}).filter(([name]) => name.startsWith('mcp-'));
    const own = leases.filter(([name]) => name === `mcp-${this.prefix}`);
    const agents = new Set((own.length > 0 ? own : leases).flatMap(([, { agents }]) => listOf(agents)));
    if (agents.size <= 1) return [...agents][0] ?? DEFAULT_AGENT;
    throw new ForewritError(
      'USAGE',
      `say which agent gets this server, with --agent: ${[...agents].join(', ')} or another`,
    );
  }
}

/** A name that an operation cannot have is replaced, with a digest that keeps it apart from its look-alikes. */
function operationFor(prefix: string, tool: string): string {
  if (/^[\w./-]{1,90}$/.test(tool)) return `${prefix}.${tool}`;
  return `${prefix}.${tool.replace(/[^\w-]+/g, '_').slice(0, 64)}+${sha256Hex(JSON.stringify(tool)).slice(0, 16)}`;
}
