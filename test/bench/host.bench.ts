// The host at rest, at ten times the usual size, and asked to stop while it is as busy as it can be.

import { spawn } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { joinHost } from '../../proxy/client/join.ts';
import { sendStop } from '../../proxy/client/stop.ts';
import { OperatorClient } from '../../proxy/contract/operator-client.ts';
import { streamTransport } from '../../proxy/transports/stream.ts';
import { announced } from '../support/announced.ts';
import { floodFrom } from './support/flood.ts';
import {
  CLI,
  cpuSeconds,
  many,
  median,
  percentile,
  Rig,
  rawClient,
  residentMegabytes,
  smallPayload,
  timed,
} from './support/rig.ts';

const IDLE_SECONDS = 10;
const CELL = { arm: { builtin: 'arm' }, camera: { builtin: 'camera' } };
const rig = new Rig();

async function withHost(config, work) {
  rig.configure(config);
  let client;
  const startMs = await timed(async () => {
    client = await rawClient(...rig.run);
  });
  await work(client, startMs);
  client.close();
  await rig.endHost();
}

await withHost({}, async (client) => {
  await client.call('echo', smallPayload(0));
  await delay(3000);
  console.log(`Idle without the cell: ${residentMegabytes(rig.hostPid())} MB (target: at most 100)`);
});

const large = {
  servers: Object.fromEntries(many(49, (n) => [`s${n}`, { cmd: [...rig.echo, '19'], default_action: 'allow' }])),
  rules: many(500, (n) => ({
    id: `r${n}`,
    match: n % 2 ? { contains: [`forbidden-${n}`] } : { arg_regex: `code-${n}-\\d+` },
    action: 'deny',
  })),
};
await withHost(large, async (client, startMs) => {
  const calls = [];
  for (let n = 0; n < 3000; n++) calls.push(await timed(() => client.call('echo', smallPayload(n))));
  const listMs = await timed(() => client.peer.request('tools/list'));
  const size = `50 servers, ${client.tools.length} tools, 500 rules`;
  console.log(
    `${size}: start ${Math.round(startMs)} ms, list ${Math.round(listMs)} ms, small call ${Math.round(1000 * median(calls))} µs`,
  );
});

// A listing that is over a second old is fetched again before a call.
for (const tools of [20, 1000]) {
  const cmd = [...rig.echo, `${tools - 2}`];
  await withHost({ servers: { s: { cmd, default_action: 'allow' } } }, async (client) => {
    const direct = await rawClient(...cmd);
    const [alone, through] = [[], []];
    for (let n = 0; n < 9; n++) {
      await delay(600);
      alone.push(await timed(() => direct.call('echo', smallPayload(n))));
      await delay(600);
      through.push(await timed(() => client.call('s__echo', smallPayload(n))));
    }
    direct.close();
    const [directMs, ourMs] = [alone, through].map((times) => median(times).toFixed(1));
    console.log(`A call after a pause, to a server with ${tools} tools: direct ${directMs} ms, interlock ${ourMs} ms`);
  });
}

await withHost({ servers: CELL }, async (client) => {
  await client.call('arm__get_current_pose', {});
  await delay(10_000);
  const pid = rig.hostPid();
  const before = cpuSeconds(pid);
  await delay(IDLE_SECONDS * 1000);
  console.log(
    `Idle with the cell: ${((100 * (cpuSeconds(pid) - before)) / IDLE_SECONDS).toFixed(1)}% of a core (target: under 1), ${residentMegabytes(pid)} MB`,
  );

  const socket = await joinHost(rig.config, 'operatorSocket');
  let stoppedAt;
  const telemetry = ({ stop }) => {
    stoppedAt = stop?.at;
  };
  const operator = new OperatorClient(streamTransport(socket, socket), { telemetry });
  await operator.join({ deciding: false, channel: 'terminal' });
  const endFlood = await floodFrom(rig.config, 32);
  let busy = true;
  const repeat = async (work) => {
    while (busy) await work();
  };
  const verifying = repeat(() => operator.send('verify', {}));

  const consoleServer = spawn(process.execPath, [CLI, 'console', '--browser', '--no-open', '--config', rig.config]);
  const address = new URL(await announced(consoleServer, /^Console: (.*)/));
  const headers = { Origin: address.origin, Authorization: `Bearer ${address.hash.slice(1)}` };
  const routes = {
    'terminal, tray and desktop window': () => sendStop(rig.paths, 'bench'),
    "browser console's button": () =>
      fetch(new URL('/stop', address), { method: 'POST', headers }).then((answer) => answer.json()),
    "agent's tool": () => client.call('arm__stop', {}),
  };
  for (const [name, stop] of Object.entries(routes)) {
    const times = [];
    for (let n = 0; n < 150; n++) {
      const askedAt = Date.now();
      await stop();
      // The cell notes the time, to the millisecond, just after it has told the driver.
      while (!stoppedAt) await delay(5);
      if (stoppedAt >= askedAt) times.push(stoppedAt - askedAt);
      await operator.send('reset', {});
      while (stoppedAt) await delay(20);
    }
    console.log(
      `Stop under load, by the ${name}: median ${median(times)} ms, p99 ${percentile(times, 0.99)} ms (target: p99 at most 10)`,
    );
  }
  busy = false;
  await Promise.all([endFlood(), verifying]);
  operator.close();
  consoleServer.kill();
});

await rig.close();
