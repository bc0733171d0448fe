import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createConnection } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Peer } from '../../../proxy/contract/rpc.ts';
import { portTransport } from '../../../proxy/transports/port.ts';
import { cellProvider } from '../../../servers/provider.ts';
import { times } from '../../fixtures/robots/parts.ts';
import { DOWN, HOME, seeded } from '../../servers/rig.ts';
import { INITIALIZE } from './rig.ts';

/** The first ends a move, and the others fall while its replay is written. */
const STOPS_A_MOVE = 5;
const steps = times(32, (i) => ({
  tool: 'move_to_cartesian_pose',
  arguments: { position: [0.45, i % 2 ? 0.2 : -0.2, 0.25] },
}));

/** The milliseconds that each stop takes through the built cell's socket, while its thread does all its usual work at once. */
export async function stopsWhileBusy(count) {
  const dir = mkdtempSync(join(tmpdir(), 'busy-'));
  const stopSocket = join(dir, 'stop');
  const cell = cellProvider.open(
    { settings: cellProvider.settings.parse({}), configDir: dir, stateDir: dir, stopSocket },
    { telemetry() {}, withdrawn() {}, async happened() {}, async stopped() {} },
  );
  const connect = async (server) => {
    const client = new Peer(portTransport(cell.connect(server)));
    await client.request('initialize', INITIALIZE);
    return client;
  };
  const [arm, camera] = [await connect('arm'), await connect('camera')];
  const call = async (client, name, args = {}, _meta?) => {
    const result = await client.request('tools/call', { name, arguments: args, _meta });
    if (result.isError) throw new Error(result.content[0].text);
    return result.structuredContent;
  };
  const preview = async (name, args) => {
    await call(arm, 'get_current_pose');
    return arm.request('interlock/preview', { name, arguments: args });
  };
  const jobs = [
    // A preview is refused at once during a move, and one that began before it is planned to its end.
    () => preview('run_sequence', { steps }).then(({ refusal }) => refusal && delay(2)),
    () => call(arm, 'check_move', { position: [0.9, 0.3, 0.7], rpy: DOWN }),
    () => cell.command({ command: 'model' }, 'bench').then(() => delay(100)),
    async () => {
      const { frame_id } = await call(camera, 'capture_frame_ref');
      await call(camera, 'detect_objects', { frame_id });
      await call(camera, 'get_frame', { frame_id, region: [100, 100, 300, 300] });
    },
  ];
  for (const job of jobs) await job();

  const [waits, random] = [[], seeded(5)];
  const working = jobs.map(async (job) => {
    while (waits.length < count) await job();
  });
  while (waits.length < count) {
    const move = { joints: HOME.with(0, waits.length % 2 ? 40 : -40) };
    const { digest } = await preview('move_to_joint_pose', move);
    if (!digest) continue;
    await call(arm, 'move_to_joint_pose', move, { 'interlock/digest': digest });
    for (let i = 0; i < STOPS_A_MOVE; i++) {
      await delay(30 * random());
      const began = performance.now();
      const socket = createConnection(stopSocket);
      socket.write('{"by":"bench"}');
      // The first answer says that the arm was told; the rest waits until it is at rest.
      await once(socket, 'data');
      waits.push(performance.now() - began);
      socket.destroy();
    }
    await cell.reset('bench');
  }
  await Promise.all(working);
  await cell.close();
  rmSync(dir, { recursive: true });
  return waits;
}
