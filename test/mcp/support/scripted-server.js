// A server that misbehaves on request. It reads its offer from FOLDER/offer.json, and notes what it hears in FOLDER/heard.
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const folder = process.argv[2];
const offer = () => JSON.parse(readFileSync(`${folder}/offer.json`, 'utf8'));
const write = (text) => process.stdout.write(text);
const send = (message) => write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const said = (text) => ({ content: [{ type: 'text', text }] });

const ACTS = {
  verbatim: (id, { text }) => write(`${text.replaceAll('ID', JSON.stringify(id))}\n`),
  silence() {},
  exit: () => process.exit(3),
  environment: (id) => send({ id, result: said(Object.keys(process.env).join()) }),
  announce(id, { text }, meta) {
    writeFileSync(`${folder}/offer.json`, text);
    send({ method: 'notifications/progress', params: { progressToken: meta?.progressToken, progress: 1 } });
    send({ method: 'notifications/tools/list_changed' });
    send({ id, result: said('announced') });
  },
  large(id, { count }) {
    const bytes = Buffer.from(`${JSON.stringify({ result: said('😀'.repeat(count)), jsonrpc: '2.0', id })}\n`);
    const insideEmoji = bytes.indexOf('😀') + 2;
    process.stdout.write(bytes.subarray(0, insideEmoji), () => setTimeout(write, 10, bytes.subarray(insideEmoji)));
  },
};

write('Welcome to the \x1b[1mscripted\x1b[0m server\n');
process.stderr.write('Starting\x1b[8m\n');
for await (const line of createInterface({ input: process.stdin })) {
  appendFileSync(`${folder}/heard`, `${line}\n`);
  const { id, method, params = {} } = JSON.parse(line);
  if (method === 'initialize') {
    const { name = 'scripted', instructions } = offer();
    const capabilities = { tools: {}, resources: {} };
    send({
      id,
      result: { protocolVersion: '2025-11-25', capabilities, serverInfo: { name, version: '1' }, instructions },
    });
  } else if (method === 'tools/list') {
    const [{ tools }, from] = [offer(), Number(params.cursor ?? 0)];
    if (!tools) {
      send({ id, error: { code: -32603, message: 'Not now' } });
      continue;
    }
    const nextCursor = from + 2 < tools.length ? String(from + 2) : undefined;
    send({ id, result: { tools: tools.slice(from, from + 2), nextCursor } });
  } else if (method === 'tools/call' && params.name === 'act') {
    ACTS[params.arguments.act](id, params.arguments, params._meta);
  } else if (id !== undefined && method) send({ id, result: said(`ran ${params.name ?? params.uri ?? method}`) });
}
