import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { type AddressInfo, isIPv6 } from 'node:net';
import { type AuthSettings, isLoopback } from '../config/settings/gateway.ts';
import { ErrorCode } from '../contract/rpc.ts';
import { remembering } from '../guard/strings.ts';
import { type Accept, GatewayEndpoint } from './endpoint.ts';
import { HttpError, sendJson } from './reply.ts';

export interface HttpOptions {
  host: string;
  port: number;
  tls?: { cert: Buffer; key: Buffer };
  auth?: AuthSettings;
  /** What `/health` answers by. */
  healthy?(): boolean;
}

const hostnameOf = remembering((url) => (URL.canParse(url) ? new URL(url).hostname : ''));

/** Serves MCP at `/mcp`. Each client reaches `accept` as a transport that opens with `initialize`. */
export async function serveMcpOverHttp({ host, port, tls, auth, healthy }: HttpOptions, accept: Accept) {
  if (!auth && !isLoopback(host))
    throw new Error(
      `Anyone who reaches ${host} could call every tool. Add \`auth:\` to the config, or listen on loopback.`,
    );
  const oauth = auth && new (await import('./oauth.ts')).ResourceServer(auth);
  const endpoint = new GatewayEndpoint(accept);
  const isOurs = (url: string) => isLoopback(hostnameOf(url)) || hostnameOf(url) === oauth?.url.hostname;

  async function route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { headers, url = '' } = request;
    const [path = ''] = url.split('?', 1);
    // A load balancer asks by address, and the answer gives nothing away.
    if (path === '/health') {
      const up = healthy?.() ?? true;
      return sendJson(response, up ? 200 : 503, { status: up ? 'ok' : 'unavailable' });
    }
    if (!isOurs(`http://${headers.host}`)) throw new HttpError(403, 'The Host header does not name this server.');
    if (headers.origin !== undefined && !isOurs(headers.origin))
      throw new HttpError(403, 'Requests from that origin are refused.');
    const metadata = oauth?.metadataAt(path);
    if (metadata) return sendJson(response, 200, metadata);
    if (path !== '/mcp') throw new HttpError(404, 'MCP is at /mcp.');
    await endpoint.serve(request, response, oauth && (await oauth.subjectOf(headers.authorization)));
  }

  const listener = (request: IncomingMessage, response: ServerResponse) =>
    route(request, response).catch((thrown) => {
      const { status, code, message, headers } =
        thrown instanceof HttpError ? thrown : new HttpError(500, 'The request failed.', {}, ErrorCode.internal);
      if (response.headersSent) response.destroy();
      else sendJson(response, status, { jsonrpc: '2.0', id: null, error: { code, message } }, headers);
    });
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  await once(server.listen(port, host), 'listening');

  return {
    url: `http${tls ? 's' : ''}://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}/mcp`,
    async close(): Promise<void> {
      endpoint.close();
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
}
