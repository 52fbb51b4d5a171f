// Puts path, host and email arguments into the form in which they are judged and handed over, and tells the core
// what it cannot find out itself: where the rules' paths lead, and how text outside ASCII folds.
import { isAbsolute, resolve } from 'node:path';
import { Reason } from '../../../core/codes.js';
import type { Authority, Judged } from '../../portable/authority.js';
import type { Operation, Shape } from '../../portable/payloads.js';
import { normalEmail, normalHost } from '../network-names.js';
import { foldPath, RealPaths } from './real-path.js';

/** In one call. Each costs looks at the disk, which are taken under the stream's lock. */
const MAX_PATHS = 4096;
const MAX_PATH_TEXT = 256 << 10;
const OUTSIDE_ASCII = /[^\0-\x7f]/;

/** The project's folder, from which relative paths in the policy start, and the files that no argument may overlap. */
export interface Site {
  dir: string;
  own: string[];
}

interface Plan {
  operation: Operation;
  pathFields: string[];
  /** The paths that rules compare this operation's arguments with. */
  rulePaths: string[];
}

const plans = new WeakMap<Authority, Map<string, Plan | null>>();

/** For the calls of one commit. What it learns of the file system is not kept beyond that. */
export class NormalForms {
  readonly #real = new RealPaths();
  #own: string[] | undefined;
  /** Of the call in hand. */
  #pathText = 0;

  constructor(
    private readonly authority: Authority,
    private readonly site: Site,
  ) {}

  /** A value that has no normal form becomes null, which is of the wrong type. */
  apply(call: Judged & { args: unknown }): void {
    const plan = call.argsText === '' ? null : planFor(this.authority, call.request.operation);
    if (!plan) return;
    const paths: string[] = [];
    this.#pathText = 0;
    call.args = this.#normalise(plan.operation.args, call.args, plan.operation, paths);
    call.argsText = JSON.stringify(call.args);
    if (plan.pathFields.length === 0) return;

    if (paths.length > MAX_PATHS || this.#pathText > MAX_PATH_TEXT) call.request.fault ??= Reason.TOO_MANY_PATHS;
    this.#own ??= outermost(this.site.own.flatMap((path) => [path, this.#place(path)]));
    const own = this.#own;
    const links = plan.rulePaths
      .map((path) => [path, this.#place(path)] as const)
      .filter(([path, real]) => path !== real);
    const texts = [...paths, ...own, ...plan.rulePaths, ...links.map(([, real]) => real)];
    const folds = texts.filter((text) => OUTSIDE_ASCII.test(text)).map((text) => [text, foldPath(text)]);
    call.request.places = { own };
    if (links.length > 0) call.request.places.links = Object.fromEntries(links);
    if (folds.length > 0) call.request.places.folds = Object.fromEntries(folds);
  }

  #normalise(shape: Shape, value: unknown, operation: Operation, paths: string[]): unknown {
    if (shape.type === 'list') {
      return Array.isArray(value) ? value.map((item) => this.#normalise(shape.items, item, operation, paths)) : value;
    }
    if (shape.type === 'object' && typeof value === 'object' && value !== null && !Array.isArray(value)) {
      const members = value as Record<string, unknown>;
      for (const [name, field] of Object.entries(shape.fields)) {
        if (Object.hasOwn(members, name)) members[name] = this.#normalise(field, members[name], operation, paths);
      }
    }
    if (typeof value !== 'string') return value;
    if (shape.type === 'host') return normalHost(value) ?? null;
    if (shape.type === 'email') return normalEmail(value) ?? null;
    if (shape.type !== 'path') return value;
    this.#pathText += value.length;
    const path =
      paths.length < MAX_PATHS && this.#pathText <= MAX_PATH_TEXT ? this.#resolveArgument(value, operation) : undefined;
    paths.push(path ?? '');
    return path ?? null;
  }

  #resolveArgument(path: string, { base }: Operation): string | undefined {
    if (isAbsolute(path)) return this.#real.of(path);
    return base === undefined || path === '' ? undefined : this.#real.of(`${this.#place(base)}/${path}`);
  }

  /** Where a path of the policy, or of the gate, leads now. */
  #place(path: string): string {
    const absolute = isAbsolute(path) ? path : `${this.site.dir}/${path}`;
    return this.#real.of(absolute) ?? resolve(absolute);
  }
}

/** Whatever overlaps a path inside another overlaps that one too. */
function outermost(paths: string[]): string[] {
  return [...new Set(paths)].filter((path) => !paths.some((other) => path.startsWith(`${other}/`)));
}

/** Null for the usual operation, which has no such argument. */
function planFor(authority: Authority, name: string | undefined): Plan | null {
  const operation = name === undefined ? undefined : authority.operations.get(name);
  if (name === undefined || !operation) return null;
  if (!plans.has(authority)) plans.set(authority, new Map());
  const known = plans.get(authority) as Map<string, Plan | null>;
  if (!known.has(name)) known.set(name, makePlan(authority, name, operation));
  return known.get(name) ?? null;
}

function makePlan(authority: Authority, name: string, operation: Operation): Plan | null {
  const leaves = leavesOf(operation.args, 'args');
  if (!leaves.some(({ type }) => type === 'path' || type === 'host' || type === 'email')) return null;
  const pathFields = leaves.filter(({ type }) => type === 'path').map(({ field }) => field);
  const rules = authority.release.rule.body.payload.rules.filter((rule) => rule.operations?.includes(name) ?? true);
  const conditions = rules.flatMap((rule) => rule.conditions).filter(({ field }) => pathFields.includes(field));
  return { operation, pathFields, rulePaths: [...new Set(conditions.flatMap(({ values }) => values.map(String)))] };
}

/** Each scalar of a shape, by the name that rules know it by. */
export function leavesOf(shape: Shape, field: string): { field: string; type: string }[] {
  if (shape.type === 'list') return leavesOf(shape.items, `${field}[]`);
  if (shape.type !== 'object') return [{ field: field.replace(/(\[\])+$/, ''), type: shape.type }];
  return Object.entries(shape.fields).flatMap(([name, member]) => leavesOf(member, `${field}.${name}`));
}
