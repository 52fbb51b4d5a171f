import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { createServer as createEverything } from '@modelcontextprotocol/server-everything/dist/server/index.js';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { makeCertificates } from '../../examples/dispatch/certificates.js';
import { hasProgram, needing } from '../support/needs.js';
import { eventually, freshFolder, Project } from '../support/project.js';
import { rejection } from '../support/rejection.js';
import {
  Cleanup,
  cliAsync,
  connect,
  editPolicy,
  listen,
  MODERN,
  outcomeOf,
  proxied,
  RawClient,
  requestIdOf,
  SHOP,
  textOf,
  viewOf,
} from './support/harness.js';
import { shop } from './support/shop.js';

const cleanup = new Cleanup();
test.after.each(cleanup.run);

async function pinned(...server) {
  const project = new Project();
  await cliAsync(project, 'mcp', 'init', '--yes', '--dev', ...server);
  return project;
}

const shopper = async (project, server) =>
  cleanup.closing(
    await connect(proxied(project, ...server), { ...MODERN, capabilities: { elicitation: { form: {} } } }, (client) =>
      client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { colour: 'red' } })),
    ),
  );

async function goShopping(project, client) {
  assert.is(client.getInstructions(), 'Prices are in cents.');
  assert.is(textOf(await client.call('price', { region: 'Zürich' })), '5 in Zürich');
  assert.is((await client.readResource({ uri: 'shop://terms' })).contents[0].text, 'No returns.');
  assert.is((await client.listTools()).tools.length, 4);
  const requestId = requestIdOf(await client.call('order', { count: 2 }));
  await cliAsync(project, 'approve', requestId, '--yes');
  assert.is(textOf(await client.call('forewrit_resume_shop', { requestId })), '2 in red, basket-7');
  assert.is(await outcomeOf(project, 'shop.order'), 'completed');
  const stop = new AbortController();
  await client.call('wait', {}, { signal: stop.signal, onprogress: () => stop.abort() }).catch(() => {});
  assert.is(await outcomeOf(project, 'shop.wait'), 'indeterminate');
}

test('2026-07-28 over stdio: calls, refusals, a question within one approval, and cancellation', async () => {
  const project = await pinned('--', ...SHOP);
  await goShopping(project, await shopper(project, ['--', ...SHOP]));

  const raw = cleanup.closing(new RawClient(proxied(project, '--', ...SHOP)));
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': { elicitation: { form: {} } },
  };
  const order = (count, more) => raw.request('tools/call', { name: 'order', arguments: { count }, _meta, ...more });
  assert.is((await order(1)).result.resultType, 'complete');
  raw.send({
    id: 'news',
    method: 'subscriptions/listen',
    params: { notifications: { toolsListChanged: true }, _meta },
  });
  await raw.take(({ method }) => method === 'notifications/subscriptions/acknowledged');
  editPolicy(project, (policy) => {
    policy.delete('rules');
    policy.deleteIn(['mcp', 'shop', 'tools', 'shop.wait']);
  });
  const notice = await raw.take(({ method }) => method === 'notifications/tools/list_changed');
  assert.is(notice.params._meta['io.modelcontextprotocol/subscriptionId'], 'news');

  const inputResponses = { colour: { action: 'accept', content: { colour: 'blue' } } };
  const ticket = async () => ({ requestState: (await order(1)).result.requestState, inputResponses });
  const [first, second] = [await ticket(), await ticket()];
  assert.ok(
    (await order(1, { requestState: 'basket-7', inputResponses })).error,
    "the server's own state is no ticket",
  );
  assert.ok((await order(9000, first)).error, 'a ticket is for the same arguments');
  assert.is(textOf((await order(1, first)).result), '1 in blue, basket-7');
  assert.ok((await order(1, first)).error, 'and for one use');

  const cancelled = await ticket();
  const retry = { id: 'retry', method: 'tools/call', params: { name: 'order', arguments: { count: 1 }, _meta } };
  const cancel = { method: 'notifications/cancelled', params: { requestId: 'retry' } };
  raw.send({ ...retry, params: { ...retry.params, ...cancelled } }, cancel);
  assert.is(await outcomeOf(project, 'shop.order'), 'indeterminate', 'the answers of a cancelled retry are not sent');

  const third = await ticket();
  editPolicy(project, (policy) => policy.set('rules', { later: { effect: 'ask', operations: 'shop.order' } }));
  await order(1);
  assert.match(textOf((await order(1, second)).result), 'no longer permitted');
  project.must('revoke', 'lease', 'mcp-shop');
  await order(1);
  assert.match(textOf((await order(1, third)).result), 'no longer permitted');
});

test('2026-07-28 over HTTP, on a server that has no handshake and checks each header', async () => {
  let aborts = 0;
  const handler = createMcpHandler(() => shop(() => aborts++), { legacy: 'reject' });
  const http = await listen(async (request, response) => {
    if (request.headers.authorization !== 'Bearer sesame') return response.writeHead(401).end();
    const gone = new AbortController();
    response.on('close', () => response.writableFinished || gone.abort());
    const { method, headers } = request;
    const reply = await handler.fetch(
      new Request(http.url, { method, headers, body: request, duplex: 'half', signal: gone.signal }),
    );
    response.writeHead(reply.status, Object.fromEntries(reply.headers));
    Readable.from(reply.body ?? [])
      .on('error', () => {})
      .pipe(response);
  });
  cleanup.closing(http);
  assert.match(
    (await pinned('--url', http.url).catch((error) => error)).stderr,
    'HTTP 401. Give its credentials with --header',
  );
  process.env.SHOP_TOKEN = 'sesame';
  const server = ['--url', http.url, '--header', 'Authorization: Bearer $SHOP_TOKEN'];
  const project = await pinned(...server);
  const client = await shopper(project, server);
  await goShopping(project, client);
  await eventually(() => aborts === 1);
  http.stop();
  await eventually(async () => viewOf(await client.call('price', { region: 'a' })).reason === 'failed');
});

test("2025-11-25 over HTTP: the session, the server's own stream, and the farewell", async () => {
  const sessions = new Map();
  const http = await listen(async (request, response) => {
    let transport = sessions.get(request.headers['mcp-session-id']);
    if (!transport) {
      const { server, cleanup: stopTimers } = createEverything();
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => sessions.set(id, transport),
        onsessionclosed: (id) => sessions.delete(id) && stopTimers(id),
      });
      await server.connect(transport);
    }
    await transport.handleRequest(request, response);
  });
  cleanup.closing(http);
  const project = await pinned('--url', http.url);
  const client = cleanup.closing(await connect(proxied(project, '--url', http.url)));
  let hasHeard = false;
  client.setNotificationHandler('notifications/resources/list_changed', () => {
    hasHeard = true;
  });
  assert.is(textOf(await client.call('echo', { message: 'a\nb' })), 'Echo: a\nb');
  assert.is(sessions.size, 1);
  await eventually(async () => {
    await [...sessions.values()][0].send({ jsonrpc: '2.0', method: 'notifications/resources/list_changed' });
    return hasHeard;
  });
  await client.close();
  await eventually(() => sessions.size === 0);
});

const tlsTest = needing(test, 'openssl', hasProgram('openssl'));

tlsTest('over HTTPS nothing is sent to a server that is not trusted', async () => {
  const folder = freshFolder();
  const { server: trusted } = makeCertificates(folder);
  const { server: stranger } = makeCertificates(freshFolder());
  const heard = [];
  const answer = async (request, response) => {
    const { id, method } = await json(request);
    heard.push(method);
    const result = { content: [], tools: [{ name: 'act', annotations: { readOnlyHint: true } }] };
    response.writeHead(id === undefined ? 202 : 200, { 'content-type': 'application/json', connection: 'close' });
    response.end(id === undefined ? '' : JSON.stringify({ id, result: { ...result, capabilities: { tools: {} } } }));
  };
  const https = cleanup.closing(
    await listen(
      (request, response) => (request.method === 'GET' ? response.end() : answer(request, response)),
      trusted,
    ),
  );
  assert.match((await rejection(pinned('--url', https.url))).stderr, 'set NODE_EXTRA_CA_CERTS');
  assert.equal(heard, []);

  const project = new Project(undefined, { NODE_EXTRA_CA_CERTS: `${folder}/ca.pem`, TOKEN: 'sesame' });
  const server = ['--url', https.url, '--header', 'Authorization: Bearer $TOKEN'];
  const { stdout } = await cliAsync(project, 'mcp', 'init', '--yes', '--dev', ...server);
  assert.match(stdout, 'add TOKEN to its "env"');
  assert.not.match(stdout, 'sesame');
  const entry = JSON.parse(stdout.slice(stdout.indexOf('\n{'))).mcpServers.server;
  const client = cleanup.closing(new RawClient({ ...entry, env: { ...entry.env, TOKEN: 'sesame' } }));
  assert.equal((await client.call('act', {})).content, []);
  https.server.setSecureContext(stranger);
  assert.is(viewOf(await client.call('act', {})).reason, 'failed');
  assert.is(heard.filter((method) => method === 'tools/call').length, 1);
});

test('over HTTP a lost reply is never posted again, a closed stream is continued, and no redirect is followed', async () => {
  const posts = [];
  let owed;
  const http = await listen(async (request, response) => {
    const stream = (text) => response.writeHead(200, { 'content-type': 'text/event-stream' }).end(text);
    if (request.method === 'GET')
      return request.headers['last-event-id'] === 'e1' ? stream(owed) : response.writeHead(405).end();
    const { id, method, params } = await json(request);
    const reply = (result) => JSON.stringify({ jsonrpc: '2.0', id, result }, null, 1);
    const plain = (result) =>
      response.writeHead(200, { 'content-type': 'application/json; charset=utf-8' }).end(reply(result));
    if (method === 'initialize') return plain({ protocolVersion: '2025-11-25', capabilities: { tools: {} } });
    if (method === 'tools/list') return plain({ tools: [{ name: 'act', annotations: { readOnlyHint: true } }] });
    if (id === undefined) return response.writeHead(202).end();
    const { act } = params.arguments;
    posts.push(act);
    if (act === 'drop') return request.socket.destroy();
    if (act === 'move') return response.writeHead(307, { location: '/moved' }).end();
    if (act === 'plain') return plain({ content: [{ type: 'text', text: 'spread over lines' }] });
    owed = `: note\r\nevent: message\r\n${reply({ content: [{ type: 'text', text: 'later' }] }).replace(/^(.*)\n?/gm, 'data:$1\r\n')}\r\n`;
    stream('id: e1\nretry: 10\ndata:\n\n');
  });
  cleanup.closing(http);
  const project = await pinned('--url', http.url);
  const client = cleanup.closing(new RawClient(proxied(project, '--url', http.url)));
  await client.request('initialize', {});
  client.send({ method: 'notifications/initialized' });
  assert.is(viewOf(await client.call('act', { act: 'drop' })).reason, 'outcome-unknown');
  assert.match(textOf(await client.call('act', { act: 'move' })), 'HTTP 307, a redirect');
  assert.is(textOf(await client.call('act', { act: 'plain' })), 'spread over lines');
  assert.is(textOf(await client.call('act', { act: 'pause' })), 'later');
  assert.equal(posts, ['drop', 'move', 'plain', 'pause']);
});

test.run();
