// A server on the official SDK, which serves both revisions.
import { acceptedContent, inputRequired, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';

const said = (text) => ({ content: [{ type: 'text', text }] });
const annotations = { readOnlyHint: true };

export function shop(onAbort = () => {}) {
  const server = new McpServer({ name: 'shop', version: '1' }, { instructions: 'Prices are in cents.' });
  const region = z.string().meta({ 'x-mcp-header': 'Region' });
  server.registerTool('price', { inputSchema: z.object({ region }), annotations }, (args) =>
    said(`5 in ${args.region}`),
  );
  server.registerTool('order', { inputSchema: z.object({ count: z.number() }) }, ({ count }, { mcpReq }) => {
    const answer = acceptedContent(mcpReq.inputResponses, 'colour');
    if (answer) return said(`${count} in ${answer.colour}, ${mcpReq.requestState()}`);
    const colour = inputRequired.elicit({
      message: 'Which colour?',
      requestedSchema: z.object({ colour: z.string() }),
    });
    return inputRequired({ inputRequests: { colour }, requestState: 'basket-7' });
  });
  server.registerTool('wait', { annotations }, async ({ mcpReq }) => {
    const aborted = new Promise((resolve) => mcpReq.signal.addEventListener('abort', resolve));
    await mcpReq.notify({
      method: 'notifications/progress',
      params: { progressToken: mcpReq._meta.progressToken, progress: 1 },
    });
    await aborted.then(onAbort);
    return said('stopped');
  });
  server.registerResource('terms', 'shop://terms', {}, (uri) => ({
    contents: [{ uri: uri.href, text: 'No returns.' }],
  }));
  return server;
}
