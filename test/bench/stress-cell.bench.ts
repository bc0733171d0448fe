// For SECONDS_TO_RUN, three clients ask for routes among sensed obstacles, while an operator decides, signs in and out, edits
// the cell, stops and resets, and the host is killed. Then the log is held against the invariants.
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { joinHost } from '../../proxy/client/join.ts';
import { sendStop } from '../../proxy/client/stop.ts';
import { OperatorClient } from '../../proxy/contract/operator-client.ts';
import { streamTransport } from '../../proxy/transports/stream.ts';
import { seeded } from '../servers/rig.ts';
import { CLI, many, Rig, rawClient } from './support/rig.ts';

const DEADLINE = Date.now() + 1000 * Number(process.env.SECONDS_TO_RUN ?? 120);
const CREDENTIALS = { name: 'Bench', passphrase: 'a long passphrase' };
const SCENE = {
  table: { center: [0.3, 0], size: [1.2, 1.2] },
  obstacles: [{ name: 'post', cylinder: [0.03, 0.3], position: [0.55, -0.05, 0.15], unlisted: true }],
};

const random = seeded(7);
const going = () => Date.now() < DEADLINE;
const rig = new Rig();
writeFileSync(join(rig.dir, 'scene.yaml'), JSON.stringify(SCENE));
rig.configure({ servers: { arm: { builtin: 'arm' } }, cell: { scene: 'scene.yaml', sim: { time_scale: 5 } } });

const counts = {};
const count = (what) => Object.assign(counts, { [what]: (counts[what] ?? 0) + 1 });
const approved = new Set();

async function agent(client) {
  while (going()) {
    const position = [0.4 + 0.25 * random(), 0.7 * random() - 0.35, 0.15 + 0.2 * random()];
    await client
      .call('arm__get_current_pose', {})
      .then(() => client.call('arm__move_to', { position }))
      .catch(({ message }) => count(message.split(':')[0]));
    await delay(300 * random());
  }
}

async function operate() {
  const socket = await joinHost(rig.config, 'operatorSocket');
  let [state, isOpen] = [undefined, true];
  const operator = new OperatorClient(streamTransport(socket, socket), {
    state: (now) => (state = now),
    closed: () => (isOpen = false),
  });
  await operator.join({ deciding: true, channel: 'terminal' });
  const signIn = () => operator.send(state.operators.required ? 'signIn' : 'addOperator', CREDENTIALS);
  const deeds = {
    signOut: () => operator.send('signOut', {}),
    stop: () => sendStop(rig.paths, 'the bench'),
    edit() {
      const y = 0.45 + 0.1 * random();
      const zones = { path: ['zones'], value: [{ min: [0.2, y, 0], max: [0.8, y + 0.1, 0.5] }] };
      const speed = { path: ['cell', 'limits', 'max_speed'], value: Number((0.2 + 0.05 * random()).toFixed(3)) };
      return operator.send('acceptDraft', { basis: state.config.digest, scene: [zones], config: [speed] });
    },
  };
  while (isOpen && going()) {
    await delay(40);
    const [[card], luck] = [state.approvals, random()];
    const deed = Object.keys(deeds)[Math.floor(luck * 100)];
    const answer = async () => {
      if (deed) return deeds[deed]().then(() => count(deed));
      // A kill between writing an edit and accepting it leaves the edit waiting.
      if (state.config.edit?.digest) return operator.send('acceptConfig', state.config.edit);
      if (state.stop && luck < 0.3) return operator.send('reset', {});
      if (!card || luck > 0.9) return card && operator.send('deny', card);
      approved.add(card.preview.digest);
      return operator.send('approve', { ...card, confirmed: true });
    };
    await answer().catch((error) => /sign in/i.test(error.message) && signIn().then(() => count('signIn')));
    if (!state.operators.required) await signIn();
  }
  operator.close();
}

async function operators() {
  while (going()) await operate().catch(() => {});
}

async function saboteur() {
  for (await delay(6000); going(); await delay(6000 + 6000 * random()))
    await rig.endHost('SIGKILL').then(() => count('kill'));
}

const clients = await Promise.all(many(3, () => rawClient(...rig.run)));
await Promise.all([operators(), saboteur(), ...clients.map(agent)]);
for (const client of clients) client.close();
await rig.endHost();

const records = readFileSync(rig.paths.log, 'utf8')
  .trimEnd()
  .split('\n')
  .map((line) => JSON.parse(line));
const ofCall = (id, phase) => records.filter((record) => record.call_id === id && record.phase === phase);
const requests = records.filter(({ phase }) => phase === 'request');
const started = requests.filter(
  ({ call_id, plan_digest }) => plan_digest && ofCall(call_id, 'response')[0]?.outcome === 'completed',
);
const motions = records
  .filter(({ event }) => event?.startsWith('motion_'))
  .map(({ detail }) => JSON.parse(detail).plan_digest);
const lastBefore = (seq, events) => records.findLast((record) => record.seq < seq && events.includes(record.event));
const approvalOf = ({ call_id }) => ofCall(call_id, 'approval').find(({ decision }) => decision === 'approved');
const verified = spawnSync(process.execPath, [
  CLI,
  'audit',
  'verify',
  '--config',
  rig.config,
  '--seed',
  join(rig.dir, 'seed'),
]);

const faults = {
  'moved unapproved':
    motions.filter((digest) => !approved.has(digest)).length + started.filter((call) => !approvalOf(call)).length,
  'moved twice': motions.length - new Set(motions).size,
  'moved unlogged': motions.filter((digest) => !requests.some(({ plan_digest }) => plan_digest === digest)).length,
  'moved during a stop': started.filter(
    (call) => lastBefore(approvalOf(call)?.seq, ['stop', 'reset'])?.event === 'stop',
  ).length,
  'moved under another config': started.filter(
    (call) => lastBefore(approvalOf(call)?.seq, ['policy_loaded'])?.seq > call.seq,
  ).length,
  'approved unsigned': started.filter(
    (call) => lastBefore(approvalOf(call)?.seq, ['operator_added']) && !approvalOf(call).signature,
  ).length,
  'without exactly one ending': requests.filter(({ call_id }) => ofCall(call_id, 'response').length !== 1).length,
  'verify exit code': verified.status,
};
console.log(`${started.length} moves started, amid ${JSON.stringify(counts)}`);
console.log(`${JSON.stringify(faults)} (target: all 0)`);
if (!started.length || Object.values(faults).some(Boolean)) process.exitCode = 1;
await rig.close();
