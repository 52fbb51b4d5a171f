// A first declaration of a tool, from its schema and hints. It is a guess from the server's word, which a person checks.
import type { Capability } from '../../portable/payloads.js';
import type { Tool } from './catalog.js';
import { type Fields, fieldsOf } from './jsonrpc.js';

/** By the names and types of forewrit.yaml. */
export type Declarations = Map<string, string>;

const MAX_DEPTH = 6;
const DECLARABLE = /^(?!__proto__$|<<$)[^.[\]\p{C}\p{Zl}\p{Zp}\ufffd]{1,64}$/u;
const PATH = /(^|_)(path|filepath|pathname|filename|file|dir|directory|directories|folder|cwd)s?$/;
const PATH_IN_FILE_TOOL = /^(source|src|destination|dest|dst|target|from|to)s?$/;
const FILE_TOOL = /(^|_)(file|dir|directory|folder|path)s?(_|$)/;
/** Beside one of these, a path is inside something else than this machine's file system. */
const ELSEWHERE = /^(owner|repo|repository|repo_path|project_id|bucket|url|host|namespace)$/;
const IDENTIFIER = /(^|_)(id|name|url|uri|owner|repo|branch|channel)s?$/;

const snakeCase = (name: string): string =>
  name
    .replace(/([a-z0-9])([A-Z])/g, '$1_$2')
    .replace(/[^A-Za-z0-9]+/g, '_')
    .toLowerCase();

export const isReadOnly = (tool: Tool): boolean => fieldsOf(tool.annotations).readOnlyHint === true;

export function capabilityOf(tool: Tool): Capability {
  if (isReadOnly(tool)) return 'read';
  return fieldsOf(tool.annotations).openWorldHint === true ? 'communicate' : 'write';
}

/** Undefined where the arguments cannot be listed. Only a server on this machine (`isLocal`) has `path` arguments. */
export function declareArguments(tool: Tool, isLocal: boolean): Declarations | undefined {
  const schema = fieldsOf(tool.inputSchema);
  const names = Object.keys(fieldsOf(schema.properties));
  const isOpen = names.length === 0 && Boolean(schema.additionalProperties ?? !schema.properties);
  if (isOpen || !hasPlainMembers(schema)) return undefined;
  const isFileTool = FILE_TOOL.test(snakeCase(tool.name));
  const isElsewhere = !isLocal || names.some((name) => ELSEWHERE.test(snakeCase(name)));
  const isPath = (word: string): boolean =>
    (isLocal && word === 'repo_path') ||
    (!isElsewhere && (PATH.test(word) || (isFileTool && PATH_IN_FILE_TOOL.test(word))));

  const declared: Declarations = new Map();
  const declareMembers = (object: Fields, above: string, isOptional: boolean, depth: number): void => {
    const required = Array.isArray(object.required) ? object.required : [];
    for (const [name, member] of Object.entries(fieldsOf(object.properties))) {
      const optional = isOptional || !required.includes(name);
      let [item, lists] = [pathListIn(fieldsOf(member), isPath(snakeCase(name))), 0];
      for (; item.type === 'array' && depth + lists < MAX_DEPTH; lists++) item = fieldsOf(item.items);
      if (depth + lists < MAX_DEPTH && isClosedObject(item)) {
        declareMembers(item, `${above}${name}${'[]'.repeat(lists)}.`, optional, depth + lists + 1);
      } else {
        const type = scalarType(item, snakeCase(name), isPath);
        declared.set(above + name, `${optional ? 'optional ' : ''}${'list of '.repeat(lists)}${type}`);
      }
    }
  };
  declareMembers(schema, '', false, 0);
  return declared;
}

/** A list of paths that may also be null is declared as the list, like a single path below. */
function pathListIn(schema: Fields, isPath: boolean): Fields {
  const choices = [schema, ...(Array.isArray(schema.anyOf) ? schema.anyOf.map(fieldsOf) : [])];
  const allows = (wanted: string) => choices.find(({ type }) => [type].flat().includes(wanted));
  const list = isPath && !allows('string') && allows('array');
  return list ? { ...list, type: 'array' } : schema;
}

const hasPlainMembers = (schema: Fields): boolean =>
  ['$ref', 'allOf', 'anyOf', 'oneOf', 'patternProperties'].every((key) => schema[key] === undefined) &&
  Object.keys(fieldsOf(schema.properties)).every((name) => DECLARABLE.test(name));

const isClosedObject = (schema: Fields): boolean =>
  schema.type === 'object' &&
  !schema.additionalProperties &&
  Object.keys(fieldsOf(schema.properties)).length > 0 &&
  hasPlainMembers(schema);

function scalarType(schema: Fields, word: string, isPath: (word: string) => boolean): string {
  const { type, format, anyOf } = schema;
  if (type === 'integer' || type === 'number' || type === 'boolean') return type;
  // A path that may also be null is still declared, since an opaque one would get past every path rule.
  const types = [type, Array.isArray(anyOf) ? anyOf.map((choice) => fieldsOf(choice).type) : []].flat();
  const isText = types.includes('string');
  if (isText && schema.enum === undefined && format !== 'uri' && isPath(word)) return 'path';
  if (type !== 'string') return 'opaque';
  if (format === 'email') return 'email';
  if (format === 'hostname') return 'host';
  const isConstrained = [schema.enum, schema.const, schema.pattern, format].some((limit) => limit !== undefined);
  return isConstrained || IDENTIFIER.test(word) || PATH.test(word) ? 'string' : 'opaque';
}
