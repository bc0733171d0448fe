// Each limit of the relay and the gateway: at it and just past it, with little memory and time.
import { spawn } from 'node:child_process';
import { resolve } from 'node:path';
import { announced } from '../support/announced.ts';
import { MB, tryLimits } from './support/limits.ts';
import { INITIALIZE, many, peakMegabytes, Rig, rawClient } from './support/rig.ts';

const HEAP_MB = 512;
process.env.NODE_OPTIONS = `--max-old-space-size=${HEAP_MB}`;
const timeoutMs = 30_000;
const rig = new Rig();
const bulky = { cmd: [process.execPath, resolve('test/fixtures/bulky-server.mjs')], default_action: 'allow' };
let peak = 0;

/** What a new host says to the last of these calls, which are made at once. It must then still answer. */
async function call(times, args, env = {}) {
  rig.configure({ servers: { s: { ...bulky, env } } });
  const { peer, close, call } = await rawClient(...rig.run);
  const answers = many(times, () =>
    peer.request('tools/call', { name: 's__say1', arguments: args }, { timeoutMs }).then(
      ({ content }) => content[0].text.slice(0, 200),
      ({ message }) => message,
    ),
  );
  const said = (await Promise.all(answers)).at(-1);
  await call('echo', { text: 'still there' });
  peak = Math.max(peak, peakMegabytes(rig.hostPid()));
  close();
  await rig.endHost();
  return said;
}

const padded = (message, bytes) => {
  const room = bytes - JSON.stringify(message('')).length;
  return message(''.padEnd(room, 'word '));
};
const request = (text) => ({
  jsonrpc: '2.0',
  id: 3,
  method: 'tools/call',
  params: { name: 's__say1', arguments: { text } },
});

/** Opens these sessions over HTTP, each with a stream so that none is idle, and gives the last answer. */
async function overHttp(sessions, body?) {
  rig.configure({ servers: { s: { ...bulky, shared: true } } });
  const gateway = spawn(rig.run[0], [...rig.run.slice(1), '--http', '--port', '0']);
  const url = await announced(gateway, /^MCP: (.*)/);
  const signal = AbortSignal.timeout(timeoutMs);
  const post = (message, headers) =>
    fetch(url, {
      method: 'POST',
      signal,
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify(message),
    });
  const streams = [];
  let said;
  for (let n = 0; n < sessions; n++) {
    const opened = await post({ jsonrpc: '2.0', id: 1, method: 'initialize', params: INITIALIZE });
    const headers = { 'mcp-session-id': opened.headers.get('mcp-session-id') };
    streams.push(await fetch(url, { headers }));
    said = await (body ? post(body, headers) : Promise.resolve(opened)).then(
      (answer) => answer.text(),
      ({ cause }) => `hung up: ${cause}`,
    );
  }
  await Promise.all(streams.map(({ body }) => body.cancel()));
  gateway.kill();
  await rig.endHost();
  return said;
}

const WHOLE = /whole/;

try {
  await tryLimits([
    ['Bytes of an answer', 64 * MB, (n) => call(1, { bytes: n }), WHOLE, /larger than 64 MiB/],
    ['Bytes of a request', 64 * MB, (n) => call(1, padded(request, n).params.arguments), WHOLE, /larger than 64 MiB/],
    ['Bytes of a request over HTTP', 64 * MB, (n) => overHttp(1, padded(request, n)), WHOLE, /too large|hung up/],
    ['Open requests of a client', 4096, (n) => call(n, { sleep: 3000 }), WHOLE, /^busy/],
    [
      'Open requests of 30 MB',
      4,
      (n) => call(n, { ...padded(request, 30e6).params.arguments, sleep: 8000 }),
      WHOLE,
      /^busy/,
    ],
    ['Pages of a listing', 1000, (n) => call(1, {}, { PAGES: n }), WHOLE, /past 1000 pages/],
    ['Connections over HTTP', 128, overHttp, /serverInfo/, /128 clients/],
    ['Answers of 30 MB at once', 40, (n) => call(n, { bytes: 30e6 }), WHOLE],
  ]);
  console.log(`The host's heap was capped at ${HEAP_MB} MB, and its peak over stdio was ${peak} MB in all.`);
} finally {
  await rig.close();
}
