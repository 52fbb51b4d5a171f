// Plain values that remember where and how they were written. The library's own conversion forgets both, and takes
// quadratic time over aliases.
import { type Alias, isAlias, isMap, isScalar, type ParsedNode, type Scalar, type YAMLMap, type YAMLSeq } from 'yaml';
import { MIB } from './limits.js';
import type { Problems } from './problems.js';
import { NO_WILDCARDS, quoted, shortened } from './wording.js';

export interface Located {
  value: unknown;
  offset: number;
  keyOffset?: number;
  /** The text of a scalar that has no quotes. */
  bare?: string;
  children?: Map<PropertyKey, Located>;
}

const MAX_DEPTH = 64;
/** Each value weighs its length and a fixed amount, and an alias weighs what it stands for. */
const VALUE_WEIGHT = 16;
const MAX_WEIGHT = 16 * MIB;

export class TreeReader {
  private readonly anchors = new Map<string, { located: Located; weight: number; height: number }>();
  private weight = 0;
  private deepest = 0;

  constructor(
    private readonly text: string,
    private readonly problems: Problems,
  ) {}

  read(node: ParsedNode, depth = 0, key?: string): Located {
    if (isAlias(node)) return this.alias(node, depth);
    const { weight, deepest } = this;
    this.deepest = depth;
    this.spend(node, VALUE_WEIGHT + (isScalar(node) ? node.source.length : 0), depth);
    // An anchor is unknown until its value ends, so no value can contain itself.
    if (node.anchor) this.anchors.delete(node.anchor);
    const located = isScalar(node)
      ? this.scalar(node)
      : isMap(node)
        ? this.map(node, depth)
        : this.list(node, depth, key);
    if (node.anchor) {
      this.anchors.set(node.anchor, { located, weight: this.weight - weight, height: this.deepest - depth });
    }
    this.deepest = Math.max(this.deepest, deepest);
    return located;
  }

  private spend({ range: [offset] }: ParsedNode, weight: number, depth: number): void {
    this.weight += weight;
    this.deepest = Math.max(this.deepest, depth);
    if (depth > MAX_DEPTH) this.problems.stop(offset, `this is nested more than ${MAX_DEPTH} deep.`, 'Flatten it.');
    if (this.weight > MAX_WEIGHT) {
      const fix = 'Use shorter lists, or repeat them less.';
      this.problems.stop(offset, 'the policy is too large once its aliases are written out.', fix);
    }
  }

  private alias(node: Alias.Parsed, depth: number): Located {
    const [offset] = node.range;
    const anchor = this.anchors.get(node.source);
    if (!anchor) {
      const name = shortened(node.source);
      const fix = /^\w/.test(name) ? `Define &${name} above it, or put the text in quotes.` : NO_WILDCARDS;
      this.problems.stop(offset, `YAML reads *${name} as an alias, and no such anchor comes before it.`, fix);
    }
    this.spend(node, anchor.weight, depth + anchor.height);
    return { ...anchor.located, offset };
  }

  private scalar({ value, source, type, range: [offset] }: Scalar.Parsed): Located {
    const report = (fault: string, fix: string) => this.problems.add(offset, `${quoted(source)} ${fault}.`, fix);
    if (source.includes('\ufffd')) report('has bytes that are not UTF-8', 'Save the file as UTF-8.');
    if (!source.isWellFormed()) report('has half of a surrogate pair', 'Write the whole character.');
    if (type !== 'PLAIN') return { value, offset };
    if (/^[‘“„].*[’”“]$/.test(source)) {
      report('is in curly quotes, which YAML keeps as part of the text', 'Use straight quotes.');
    } else if (/^[\p{Z}\p{Cf}]|[\p{Z}\p{Cf}]$/u.test(source)) {
      report('starts or ends with an invisible character', 'Delete it, or put a plain space there.');
    }
    return { value, offset, bare: source };
  }

  private list(node: YAMLSeq.Parsed, depth: number, key?: string): Located {
    // A range has two ends, so its one comma can only separate them.
    const isRange = key === 'between' && node.items.length === 2;
    const items = (node.items as ParsedNode[]).map((item, index, all) => {
      if (!isRange) this.reportSplitNumber(all[index - 1], item, /^[-+]?\d{1,3},\d{3}(\.\d+)?$/);
      return this.read(item, depth + 1);
    });
    return { value: items.map(({ value }) => value), offset: node.range[0], children: new Map(items.entries()) };
  }

  private map(node: YAMLMap.Parsed, depth: number): Located {
    const children = new Map<string, Located>();
    const merged: Located[] = [];
    for (const [index, { key, value }] of node.items.entries()) {
      const previous = node.items[index - 1];
      if (!value && this.reportSplitNumber(previous?.value, key, /^[-+]?\d+,\d+(\.\d+)?$/)) continue;
      const name = this.keyName(key, depth);
      const [keyOffset] = key.range;
      const child = value ? this.read(value, depth + 1, name) : { value: null, offset: keyOffset };
      if (name === '<<') {
        merged.push(child);
      } else if (name === '__proto__') {
        this.problems.add(keyOffset, '__proto__ cannot be a name: JavaScript gives it a meaning.', 'Rename it.');
      } else if (children.has(name)) {
        this.problems.add(keyOffset, `${quoted(name)} appears twice in one map.`, 'Join the two, or rename one.');
      } else {
        children.set(name, { ...child, keyOffset });
      }
    }
    for (const source of merged) this.merge(source, children);
    const value: Record<string, unknown> = Object.create(null);
    for (const [name, child] of children) value[name] = child.value;
    return { value, offset: node.range[0], children };
  }

  /** A key is its text as written: `007` names "007", not 7. */
  private keyName(key: ParsedNode, depth: number): string {
    const { value, bare, children, offset } = this.read(key, depth + 1);
    if (children) this.problems.stop(offset, 'a list or a map cannot be a key.', 'Put the name in quotes.');
    return bare ?? String(value);
  }

  /** A map's own keys win over merged ones, and earlier merged ones over later. */
  private merge(source: Located, into: Map<PropertyKey, Located>): void {
    for (const map of Array.isArray(source.value) ? (source.children?.values() ?? []) : [source]) {
      if (!map.children || Array.isArray(map.value)) {
        this.problems.stop(map.offset, '<< can merge only maps.', 'Give it the alias of a map, as in <<: *defaults.');
      }
      for (const [name, child] of map.children) if (!into.has(name)) into.set(name, child);
    }
  }

  /** Inside brackets a comma ends a value, so `5,000` would be read as 5 and then 0. */
  private reportSplitNumber(head: ParsedNode | null | undefined, tail: ParsedNode, split: RegExp): boolean {
    if (!isScalar(head) || !isScalar(tail) || head.range[1] + 1 !== tail.range[0]) return false;
    const written = this.text.slice(head.range[0], tail.range[1]);
    if (!split.test(written)) return false;
    const fix = 'Write one number with no commas, as in 5000 or 1.5. Between two values, put a space after the comma.';
    this.problems.add(head.range[0], `YAML splits ${shortened(written)} at the comma.`, fix);
    return true;
  }
}
