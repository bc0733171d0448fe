// The delay that each HTTP front adds to a call, over a bare HTTP server that answers by itself.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { freePort } from '../support/loopback.ts';
import { INITIALIZE, median, Rig, smallPayload, timed } from './support/rig.ts';

const BARE = `require('http').createServer((request, response) => request.resume().on('end', () => response.end('{"content":[]}')))
  .listen(process.argv[1], '127.0.0.1')`;
const floor = resolve('test/fixtures/floor-gateway.mjs');
const rig = new Rig();
const proxy = resolve('node_modules/.bin/mcp-proxy');
const commands = {
  bare: (port) => [process.execPath, '-e', BARE, port],
  'mcp-proxy': (port) => [process.execPath, proxy, '--host', '127.0.0.1', '--port', port, '--', ...rig.echo],
  'a front that only passes bytes on': (port) => [process.execPath, floor, port, ...rig.echo],
  'that front and the least relay that logs': (port) => [process.execPath, floor, port, ...rig.floor],
  interlock: (port) => [...rig.run, '--http', '--port', port],
};

async function connect(command) {
  const port = `${await freePort()}`;
  const [program, ...args] = command(port);
  const child = spawn(program, args, { stdio: 'ignore' });
  const agent = new Agent({ keepAlive: true });
  const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  const post = async (message) => {
    const sent = request(`http://127.0.0.1:${port}/mcp`, { method: 'POST', agent, headers }).end(
      JSON.stringify({ jsonrpc: '2.0', ...message }),
    );
    const [response] = await once(sent, 'response');
    if (response.headers['mcp-session-id']) headers['mcp-session-id'] = response.headers['mcp-session-id'];
    return text(response);
  };
  for (
    let tries = 0;
    tries < 100 && !(await post({ id: 0, method: 'initialize', params: INITIALIZE }).catch(() => ''));
    tries++
  )
    await delay(100);
  await post({ method: 'notifications/initialized' });
  let id = 0;
  const call = async () => {
    const answer = await post({
      id: ++id,
      method: 'tools/call',
      params: { name: 'echo', arguments: smallPayload(id) },
    });
    if (!answer.includes('"content"') || answer.includes('isError')) throw new Error(answer);
  };
  return { call, close: () => child.kill() && agent.destroy(), times: [] };
}

const fronts = await Promise.all(Object.values(commands).map(connect));
for (let round = 0; round < 20; round++) {
  for (const { call, times } of fronts) for (let n = 0; n < 500; n++) times.push(await timed(call));
}
// The first half warms up.
const medians = fronts.map(({ times }) => Math.round(1000 * median(times.slice(times.length / 2))));
const [bare, peer] = medians;
console.log("Small call over HTTP, and the delay added as a share of mcp-proxy's (target: at most 0.5×)");
for (const [n, name] of Object.keys(commands).entries())
  console.log(`  ${name}: median ${medians[n]} µs, ${((medians[n] - bare) / (peer - bare)).toFixed(2)}×`);
for (const { close } of fronts) close();
await rig.close();
