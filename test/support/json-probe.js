// The parts of core/json that no export of the real module reaches, compiled into a module of their own.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import asc from 'assemblyscript/asc';
import { Core } from '../../dist/hosts/portable/core.js';

const SOURCE = `
import { answer, Input, refuse } from './core/abi';
import { Span, Writer } from './core/bytes';
import { explainProblem, parse, Profile, sawFloat } from './core/json/parse';
import { Json } from './core/json/value';
import { canonical, writeString } from './core/json/write';
export { abi_version, input } from './core/abi';

export function dispatch(length: i32): usize {
  const value = parse(new Input(length).rest(), 64, Profile.Dispatch);
  if (value === null) return refuse('JSON-INVALID', explainProblem());
  return answer(canonical(value, Profile.Dispatch), Span.of(sawFloat() ? 'float' : ''));
}

export function mixProfiles(length: i32): usize {
  return answer(canonical(parse(new Input(length).rest(), 64, Profile.Dispatch)!));
}

// For each prefix of the input, a line with its canonical form or its problem.
export function prefixes(length: i32): usize {
  const text = new Input(length).rest();
  const out = new Writer();
  for (let end = 0; end <= length; end++) {
    const value = parse(text.slice(0, end));
    out.bytes(value === null ? explainProblem() : canonical(value)).byte(10);
  }
  return answer(out.span(), text);
}

export function copies(length: i32): usize {
  const text = new Input(length).rest();
  return answer(Span.of(canonical(parse(text)!).start === text.start ? 'no' : 'yes'));
}

// The bytes of memory that a thousand parses take.
export function footprint(length: i32): usize {
  const text = new Input(length).rest();
  const before = heap.alloc(0);
  for (let i = 0; i < 1000; i++) parse(text);
  return answer(new Writer().decimal(heap.alloc(0) - before).span());
}

export function lookUp(length: i32): usize {
  const input = new Input(length);
  const key = input.line();
  const value = parse(input.rest())!;
  const found = value.find(key);
  const named = value.get('name');
  return answer(found === null ? Span.of('') : found.raw, named === null ? Span.of('') : named.raw);
}

export function describe(length: i32): usize {
  const out = new Writer(0);
  describeNode(out, parse(new Input(length).rest())!);
  return answer(out.span());
}

function describeNode(out: Writer, node: Json): void {
  out.ascii('{"kind":').decimal(node.kind).ascii(',"size":').decimal(node.size);
  out.ascii(',"plain":').decimal(<u64>node.isPlainInteger);
  out.ascii(',"bits":"').decimal(reinterpret<u64>(node.number));
  writeString(out.ascii('","key":'), node.key);
  writeString(out.ascii(',"text":'), node.text);
  writeString(out.ascii(',"raw":'), node.raw);
  out.ascii(',"children":[');
  for (let child = node.first; child !== null; child = child!.next) {
    describeNode(out, child);
    if (child.next !== null) out.byte(0x2c);
  }
  out.ascii(']}');
}
`;

const root = fileURLToPath(new URL('../..', import.meta.url));
const { options } = JSON.parse(readFileSync(`${root}asconfig.json`, 'utf8'));
const config = JSON.stringify({ options: { ...options, optimizeLevel: 0 } });
const virtualFiles = { 'probe.ts': SOURCE, 'asconfig.json': config };

function readFile(name) {
  try {
    return virtualFiles[name] ?? readFileSync(root + name, 'utf8');
  } catch {
    return null;
  }
}

let binary;
const { error, stderr } = await asc.main(['probe.ts'], {
  readFile,
  writeFile: (_, contents) => {
    binary = contents;
  },
});
if (error) throw new Error(stderr.toString());

export const probe = new Core(new WebAssembly.Module(binary));
