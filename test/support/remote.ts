import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import Provider from 'oidc-provider';
import { toolNamed } from './lab.ts';
import { listen } from './loopback.ts';

/** The SDK's server, at /mcp and over HTTP+SSE at /sse. `intercept` answers in its place by returning something. */
export async function remoteServer(lab) {
  const sessions = new Map();
  const remote = {
    calls: [],
    tools: [toolNamed('echo')],
    intercept: (_request, _response) => undefined,
    forgetSessions() {
      for (const transport of sessions.values()) void transport.close();
      sessions.clear();
    },
  };
  const connect = (transport) => {
    const server = new Server({ name: 'remote', version: '1' }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: remote.tools }));
    server.setRequestHandler(CallToolRequestSchema, ({ params }, { requestInfo }) => {
      remote.calls.push(params.arguments.n);
      const text =
        params.arguments.n === 'header' ? `got ${requestInfo.headers.authorization}` : `${params.arguments.n}`;
      return { content: [{ type: 'text', text }] };
    });
    return server.connect(transport);
  };
  const http = createServer(async (request, response) => {
    if (await remote.intercept(request, response)) return;
    const { pathname, searchParams } = new URL(request.url, 'http://any');
    const id = request.headers['mcp-session-id'] ?? searchParams.get('sessionId');
    if (sessions.has(id)) {
      const transport = sessions.get(id);
      await (pathname === '/mcp'
        ? transport.handleRequest(request, response)
        : transport.handlePostMessage(request, response));
    } else if (pathname === '/mcp' && !id) {
      const transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (made) => sessions.set(made, transport),
      });
      await connect(transport);
      await transport.handleRequest(request, response);
    } else if (pathname === '/sse' && request.method === 'GET') {
      const transport = new SSEServerTransport('/messages', response);
      sessions.set(transport.sessionId, transport);
      await connect(transport);
    } else response.writeHead(pathname === '/sse' ? 405 : 404).end();
  });
  return Object.assign(remote, { origin: await listen(lab, http) });
}

/** Puts a remote server behind oidc-provider, which registers clients unless it is given some, rotates refresh tokens, and says yes to any user. */
export async function behindOAuth(lab, remote, clients = []) {
  const http = createServer();
  const issuer = await listen(lab, http);
  const provider = new Provider(issuer, {
    clients,
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    scopes: ['openid', 'offline_access', 'mcp'],
    cookies: { keys: ['test only'] },
    rotateRefreshToken: true,
    ttl: { AccessToken: 600, RefreshToken: 600, Grant: 600, Interaction: 600, Session: 600 },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: clients.length === 0 },
      resourceIndicators: { getResourceServerInfo: () => ({ scope: 'mcp', accessTokenFormat: 'opaque' }) },
    },
  });
  const oauth = { issued: [], refreshes: 0, refused: new Set(), provider };
  provider.on('grant.success', ({ body, oidc }) => {
    oauth.issued.push(body.access_token, body.refresh_token);
    if (oidc.params.grant_type === 'refresh_token') oauth.refreshes++;
  });
  const callback = provider.callback();
  http.on('request', async (request, response) => {
    if (!request.url.startsWith('/interaction/')) return callback(request, response);
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: 'ada', clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    grant.addResourceScope(params.resource, 'mcp');
    const result = { login: { accountId: 'ada' }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, result);
  });
  remote.intercept = async ({ url, headers }, response) => {
    if (url === '/about')
      return response.end(
        JSON.stringify({ resource: remote.origin, authorization_servers: [issuer], scopes_supported: ['mcp'] }),
      );
    const token = headers.authorization?.replace('Bearer ', '');
    if (token && !oauth.refused.has(token) && (await provider.AccessToken.find(token))?.aud === remote.origin) return;
    const challenge = `Bearer resource_metadata="${remote.origin}/about"`;
    return response.writeHead(401, { 'www-authenticate': challenge }).end(`${token} will not do`);
  };
  return oauth;
}

/** Follows redirects with cookies, as a browser does. */
export async function visit(address, cookies = []) {
  const response = await fetch(address, { redirect: 'manual', headers: { cookie: cookies.join('; ') } });
  const next = response.headers.get('location');
  const given = response.headers.getSetCookie().map((cookie) => cookie.split(';')[0]);
  return next ? visit(new URL(next, address), [...given, ...cookies]) : response.text();
}
