// A direct connection, the SDK's least relay, Interlock with every control on, and the floor for its two hops, taking turns within each round.
import { resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { joinHost } from '../../proxy/client/join.ts';
import { OperatorClient } from '../../proxy/contract/operator-client.ts';
import { streamTransport } from '../../proxy/transports/stream.ts';
import { cpuSeconds, many, median, peakMegabytes, Rig, rawClient, smallPayload, timed } from './support/rig.ts';

const ROUNDS = 9;
const rig = new Rig();
const commands = {
  direct: rig.echo,
  baseline: [process.execPath, resolve('test/fixtures/baseline-relay.mjs'), ...rig.echo],
  interlock: rig.run,
  floor: [...rig.floor.slice(0, 2), 'pipe', ...rig.floor],
};
const names = Object.keys(commands);

async function compare(title, unit, target, measure) {
  const samples = Object.fromEntries(names.map((name) => [name, []]));
  // The first round warms up.
  for (let round = 0; round <= ROUNDS; round++) for (const name of names) samples[name].push(await measure(name));
  const figures = names.map((name) => median(samples[name].slice(1)));
  const listed = names.map((name, i) => `${name} ${Number(figures[i].toPrecision(3))} ${unit}`).join(', ');
  console.log(`${title}: ${listed}; ${(figures[2] / figures[1]).toFixed(2)}× baseline (target: ${target})`);
}

async function medianOf(count, work) {
  const times = [];
  for (let n = 0; n < count; n++) times.push(await timed(() => work(n)));
  return median(times);
}

await compare('Start to tool list, no host running', 'ms', 'at most 1.25×', async (name) => {
  let client;
  const ms = await timed(async () => {
    client = await rawClient(...commands[name]);
  });
  client.close();
  await rig.endHost();
  return ms;
});

const clients = Object.fromEntries(
  await Promise.all(names.map(async (name) => [name, await rawClient(...commands[name])])),
);

await compare(
  'Small call, median',
  'µs',
  'at most 1.5×',
  async (name) => 1000 * (await medianOf(2000, (n) => clients[name].call('echo', smallPayload(n)))),
);

async function callsASecond(name) {
  const total = 10_000;
  let sent = 0;
  const lane = async () => {
    while (sent < total) await clients[name].call('echo', smallPayload(sent++));
  };
  return (1000 * total) / (await timed(() => Promise.all(Array.from({ length: 32 }, lane))));
}

await compare('Calls a second, 32 in flight', '/s', 'at least 1×', callsASecond);

await compare('1 MB text result', 'ms', 'at most 1.5×', (name) =>
  medianOf(10, (n) => clients[name].call('read', { size: 1e6 + n })),
);

// The log is indexed only while a console shows it. Each turn waits for the indexer, whose backlog would slow the next.
const socket = await joinHost(rig.config, 'operatorSocket');
const operator = new OperatorClient(streamTransport(socket, socket));
await operator.join({ deciding: true, channel: 'browser' });
await operator.send('timeline', {});
await compare('Calls a second, while the log is indexed', '/s', 'at least 1×', async (name) => {
  const pid = rig.hostPid();
  for (let before = -1; cpuSeconds(pid) - before > 0.02; await delay(300)) before = cpuSeconds(pid);
  return callsASecond(name);
});
operator.close();

for (const client of Object.values(clients)) client.close();
await rig.endHost();

rig.configure({
  servers: { s: { cmd: [process.execPath, resolve('test/fixtures/bulky-server.mjs')], default_action: 'allow' } },
});
for (const word of ['word', '机械臂移动到桌子旁，', 'манипулятор']) {
  const client = await rawClient(...rig.run);
  await Promise.all(many(10, () => client.call('s__say1', { bytes: 30e6, word }).then(() => {})));
  console.log(`Ten 30 MB results of "${word}" at once: ${peakMegabytes(rig.hostPid())} MB (target: at most 600)`);
  client.close();
  await rig.endHost();
}
await rig.close();
