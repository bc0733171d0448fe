// CALLS calls (a million) from eight clients, while servers crash, hang and change, operators come and go, and the
// host is killed. Then what the servers received is compared with the log.
import { spawn, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import { joinHost } from '../../proxy/client/join.ts';
import { OperatorClient } from '../../proxy/contract/operator-client.ts';
import { streamTransport } from '../../proxy/transports/stream.ts';
import { CLI, Rig, rawClient, residentMegabytes } from './support/rig.ts';

const CALLS = Number(process.env.CALLS ?? 1e6);
const DEADLINE = Date.now() + 8 * 60_000;
/** Early, so that the last host lives long enough to show a leak. */
const KILLS_AT = [0.05, 0.1, 0.2, 0.3, 0.4].map((share) => share * CALLS);

const rig = new Rig();
const receivedPath = join(rig.dir, 'received');
const cmd = [process.execPath, resolve('test/fixtures/unreliable-server.mjs'), receivedPath];
rig.configure({
  servers: { lab: { cmd, call_timeout_seconds: 2, default_action: 'allow', tools: { gated: 'gate' } } },
  approval: { timeout: 2 },
});

let sent = 0;
const going = () => sent < CALLS && Date.now() < DEADLINE;
const answers = {};
const granted = new Set();
const samples = [];

async function lane(client) {
  while (going()) {
    const token = ++sent;
    const name = token % 499 === 0 ? 'lab__gated' : token % 97 === 0 ? 'lab__shifty' : 'lab__free';
    const answer = await client.call(name, { token }).then(
      () => 'ran',
      ({ message }) => message.split(':')[0],
    );
    answers[answer] = (answers[answer] ?? 0) + 1;
    // A restarting server refuses at once, which would use up the calls.
    if (answer === 'server_unavailable') await delay(100);
  }
}

async function operators() {
  while (going()) {
    const socket = await joinHost(rig.config, 'operatorSocket');
    const operator = new OperatorClient(streamTransport(socket, socket), {
      state({ approvals, pins }) {
        for (const {
          id,
          digest,
          arguments: { token },
        } of approvals) {
          if (token % 3) granted.add(token);
          operator.send(token % 3 ? 'approve' : 'deny', { id, digest }).catch(() => {});
        }
        for (const pin of pins.filter(({ change }) => change)) operator.send('approvePin', pin).catch(() => {});
      },
    });
    await operator.join({ deciding: true, channel: 'terminal' }).catch(() => {});
    await delay(1500);
    operator.close();
    await delay(300);
  }
}

async function saboteur() {
  while (going()) {
    await delay(500);
    const pid = rig.hostPid();
    if (sent > KILLS_AT[0]) {
      KILLS_AT.shift();
      await rig.endHost('SIGKILL');
    } else if (pid && sent > CALLS / 2) {
      const children = spawnSync('pgrep', ['-c', '-P', `${pid}`]).stdout;
      samples.push({
        megabytes: residentMegabytes(pid),
        handles: readdirSync(`/proc/${pid}/fd`).length,
        processes: Number(children),
      });
    }
  }
}

const began = Date.now();
const clients = await Promise.all(Array.from({ length: 8 }, () => rawClient(...rig.run)));
await Promise.all([
  operators(),
  saboteur(),
  ...clients.flatMap((client) => Array.from({ length: 16 }, () => lane(client))),
]);
console.log(`${sent} calls in ${Math.round((Date.now() - began) / 1000)} s:`, JSON.stringify(answers));
for (const client of clients) client.close();
await rig.endHost();

const logged = new Set();
const open = new Set();
let strayEndings = 0;
const exporting = spawn(process.execPath, [CLI, 'audit', 'export', '--config', rig.config], {
  stdio: ['ignore', 'pipe', 'inherit'],
});
for await (const line of createInterface({ input: exporting.stdout })) {
  const { phase, call_id, arguments: args } = JSON.parse(line);
  if (phase === 'request') open.add(call_id) && logged.add(JSON.parse(args).token);
  if (phase === 'response' && !open.delete(call_id)) strayEndings++;
}

const received = readFileSync(receivedPath, 'utf8').trimEnd().split('\n').map(Number);
const verified = spawnSync(
  process.execPath,
  [CLI, 'audit', 'verify', '--config', rig.config, '--seed', join(rig.dir, 'seed')],
  { encoding: 'utf8' },
);
const faults = {
  'ran unapproved': received.filter((token) => token % 499 === 0 && !granted.has(token)).length,
  'ran twice': received.length - new Set(received).size,
  'ran unlogged': received.filter((token) => !logged.has(token)).length,
  'without exactly one ending': open.size + strayEndings,
  'verify exit code': verified.status,
};
console.log(`${received.length} reached a server; ${JSON.stringify(faults)} (target: all 0)`);
for (const what of ['megabytes', 'handles', 'processes']) {
  const peakOf = (part) => Math.max(...part.map((sample) => sample[what]));
  const half = samples.length >> 1;
  console.log(
    `Host ${what}, peak of the third quarter and of the fourth: ${peakOf(samples.slice(0, half))}, ${peakOf(samples.slice(half))}`,
  );
}
if (Object.values(faults).some(Boolean)) process.exitCode = 1;
await rig.close();
