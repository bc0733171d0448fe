import { once } from 'node:events';
import { createServer } from 'node:net';

/** Starts an HTTP server of the test's own, and returns its address. */
export async function listen(lab, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  lab.cleanups.push(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Below the ports that systems hand out by themselves, and apart from other workers', so that it stays free. */
let nextPort = 20_000 + 100 * Number(process.env.VITEST_POOL_ID ?? 0);

export async function freePort() {
  for (;;) {
    const [server, port] = [createServer(), nextPort++];
    try {
      await once(server.listen(port, '127.0.0.1'), 'listening');
      await once(server.close(), 'close');
      return port;
    } catch (error) {
      if (error.code !== 'EADDRINUSE') throw error;
    }
  }
}
