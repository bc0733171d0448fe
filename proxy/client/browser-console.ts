import { hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import sirv from 'sirv';
import { type WebSocket, WebSocketServer } from 'ws';
import { statePaths } from '../config/locate.ts';
import { noHost } from '../contract/operator-client.ts';
import { readLines } from '../transports/lines.ts';
import { CONSOLE_HEADERS, consoleFolder } from './console-site.ts';
import { joinHost } from './join.ts';
import { sendStop, userVia } from './stop.ts';

const MAX_COMMAND_BYTES = 1 << 20;

/**
 * Serves the console on loopback, joins each of its WebSockets to the host's operator socket, and takes its Stop.
 * Returns the address, whose fragment is the token that opens the channel.
 */
export async function serveConsole(configPath: string): Promise<string> {
  const token = randomBytes(24).toString('hex');
  const paths = statePaths(configPath);
  const files = sirv(consoleFolder(), { etag: true });
  // A page elsewhere can reach loopback through its own DNS name, or with its own origin.
  const addressedToUs = ({ headers }: IncomingMessage) => headers.host === address;
  // Comparing digests reveals nothing by timing.
  const isOurPage = (request: IncomingMessage, given = '') =>
    addressedToUs(request) &&
    request.headers.origin === `http://${address}` &&
    hash('sha256', given) === hash('sha256', token);

  const server = createServer(async (request, response) => {
    for (const [name, value] of Object.entries(CONSOLE_HEADERS)) response.setHeader(name, value);
    const isPost = request.method === 'POST';
    const isAllowed = isPost
      ? isOurPage(request, request.headers.authorization?.replace('Bearer ', ''))
      : addressedToUs(request);
    if (!isAllowed) response.writeHead(403).end();
    else if (!isPost) files(request, response);
    else if (request.url === '/stop') response.end(JSON.stringify(await sendStop(paths, userVia('browser'))));
    // A page cannot see why its WebSocket was refused, and asks here.
    else response.writeHead(request.url === '/token' ? 204 : 404).end();
  });
  const channels = new WebSocketServer({
    server,
    path: '/operator',
    maxPayload: MAX_COMMAND_BYTES,
    // A browser can set no header on a WebSocket but the protocol.
    verifyClient: ({ req }: { req: IncomingMessage }) => isOurPage(req, req.headers['sec-websocket-protocol']),
  });
  channels.on('connection', (browser) => splice(browser, joinHost(configPath, 'operatorSocket')));

  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return `http://${address}/#${token}`;
}

function splice(browser: WebSocket, joining: Promise<Socket>): void {
  const hangUp = () => browser.close();
  const withHost = (use: (host: Socket) => void) => void joining.then(use, () => {});
  joining.catch((error) => browser.send(JSON.stringify(noHost(error)), hangUp));
  browser.on('error', hangUp);
  browser.on('message', (command) => withHost((host) => host.write(`${command}\n`)));
  browser.on('close', () => withHost((host) => host.destroy()));
  withHost((host) => {
    readLines(host, { line: (bytes) => browser.send(bytes, { binary: false }), oversized: hangUp });
    host.on('error', hangUp).on('close', hangUp);
  });
}
