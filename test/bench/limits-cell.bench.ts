// Each limit that the cell's docs state, just below and just above it, through `interlock server` with a 256 MB heap.
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import sharp from 'sharp';
import { OBJExporter } from 'three/addons/exporters/OBJExporter.js';
import { statePaths } from '../../proxy/config/locate.ts';
import { colladaOf } from '../fixtures/robots/collada.ts';
import { McpEmulator } from '../fixtures/robots/mcp.ts';
import { block, knot, obstacle, sceneOf, stlOf, times, zone } from '../fixtures/robots/parts.ts';
import { RosEmulator } from '../fixtures/robots/ros.ts';

const [MB, PATIENCE_MS] = [2 ** 20, 60_000];
const HOME = [0, -90, 90, -90, -90, 0];
const URDF = readFileSync('assets/robots/arm.urdf', 'utf8');

/** Serves a cell, and gives what `use` or the server said. Peak memory is known on Linux. */
async function attempt({
  cell = {},
  files = {},
  device = 'arm',
  use = (call) => call('check_move', { joints: HOME.with(0, 5) }),
}) {
  const dir = mkdtempSync(join(tmpdir(), 'limits-'));
  const config = JSON.stringify({ cell: { sim: { time_scale: 100 }, ...cell } });
  for (const [name, content] of Object.entries({ ...files, 'interlock.yaml': config }))
    writeFileSync(join(dir, name), content);
  process.env.INTERLOCK_HOME = dir;
  const env = { ...process.env, NODE_OPTIONS: '--max-old-space-size=256' };
  const args = [resolve('dist/interlock.cjs'), 'server', device];
  const transport = new StdioClientTransport({ command: process.execPath, args, cwd: dir, env, stderr: 'pipe' });
  const [client, stderr, began] = [
    new Client({ name: 'bench', version: '1' }, { capabilities: { elicitation: {} } }),
    text(transport.stderr),
    performance.now(),
  ];
  let peak = '?';
  const weigh = () => {
    try {
      peak = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${transport.pid}/status`, 'utf8'))[1] >> 10;
    } catch {}
  };
  const scales = setInterval(weigh, 10);
  const call = async (name, input = {}) => {
    const result = await client.callTool({ name, arguments: input }, undefined, { timeout: PATIENCE_MS });
    if (result.isError || result.structuredContent?.feasible === false) throw new Error(result.content[0].text);
    return JSON.parse(result.content[0].text);
  };
  const problem = await client
    .connect(transport, { timeout: PATIENCE_MS })
    .then(() => use(call, statePaths(join(dir, 'interlock.yaml')).dir, client))
    .then(
      () => undefined,
      (error) => error.message,
    );
  weigh();
  const cost = `${((performance.now() - began) / 1000).toFixed(1)} s, ${peak} MB`;
  clearInterval(scales);
  await client.close();
  const said = problem && `${problem} ${await stderr}`.replace(/\s+/g, ' ');
  rmSync(dir, { recursive: true });
  return { said, cost };
}

/** The command's argument picks rows by name. */
async function limit(name, below, above, refusal, make) {
  if (!new RegExp(process.argv[2] ?? '', 'i').test(name)) return;
  const [within, beyond] = [await attempt(await make(below)), await attempt(await make(above))];
  const refused = refusal.test(beyond.said ?? '');
  if (within.said || !refused) process.exitCode = 1;
  const first = within.said ? `FAILED: ${within.said.slice(0, 300)}` : 'works';
  const second = refused ? 'refused' : `NOT REFUSED: ${beyond.said?.slice(0, 300)}`;
  console.log(`${name}: ${below} ${first} (${within.cost}); ${above} ${second} (${beyond.cost})`);
}

const scene = (content) => ({ cell: { scene: 'scene.yaml' }, files: { 'scene.yaml': content } });
const urdf = (more, cell = {}) => ({
  cell: { urdf: 'arm.urdf', poses: { home: HOME }, ...cell },
  files: { 'arm.urdf': URDF.replace('</robot>', `${more}</robot>`) },
});
const mesh = (name, content) => ({
  cell: { tool: { shapes: [{ mesh: name, position: [0, 0.15, 0] }] } },
  files: { [name]: content },
});
const padded = (content, bytes) => Buffer.concat([Buffer.from(content), Buffer.alloc(bytes - content.length, ' ')]);
const move = async (call, tool, input) => {
  await call('get_current_pose');
  return call(tool, input);
};
const finish = async (call, { task_id }) => {
  while ((await call('get_task_status', { task_id, wait: 45 })).status === 'running');
  return { task_id };
};

await limit('Steps in a sequence, each of 4 minutes', 32, 33, /limit_exceeded.*32/, (count) => {
  const steps = times(count, (i) => ({
    tool: 'move_to_joint_pose',
    arguments: { joints: HOME.with(0, i % 2 ? -70 : 70), speed: 0.005 },
  }));
  return { use: (call) => move(call, 'run_sequence', { steps }) };
});
await limit('Seconds of a move', 295, 305, /over 300 s/, (seconds) => ({
  use: (call) => move(call, 'move_to_joint_pose', { joints: HOME.with(0, seconds * 0.508), speed: 0.005 }),
}));
await limit('States kept', 1000, 1001, /stale_state/, (count) => ({
  async use(call) {
    const { seq } = await call('get_current_pose');
    for (let i = 1; i < count; i++) await call('get_current_pose');
    await call('release', { state_seq: seq });
  },
}));
await limit('Tasks kept', 100, 101, /No task has that id/, (count) => ({
  async use(call) {
    const tasks = [];
    for (let i = 0; i < count; i++) tasks.push(await finish(call, await move(call, 'release')));
    await call('get_task_status', tasks[0]);
  },
}));
await limit('Previews kept', 64, 65, /stale_state/, (count) => ({
  async use(call, _state, client) {
    // The first waits to be confirmed while the others are declined.
    const askMode = () => call('set_speed_mode', { mode: 'high' });
    client.setRequestHandler(ElicitRequestSchema, async () => {
      client.setRequestHandler(ElicitRequestSchema, () => ({ action: 'decline' }));
      for (let i = 1; i < count; i++) await askMode().catch(() => {});
      return { action: 'accept', content: { confirm: true } };
    });
    await askMode();
  },
}));
for (const [name, below, above, files, bytes] of [
  ['Replay files kept', 1000, 1001, (count) => count - 2, () => 1],
  ['Replay MB kept', 199, 201, () => 1, (size) => size * 1e6],
])
  await limit(name, below, above, /was removed/, (size) => ({
    async use(call, state) {
      const folder = join(state, 'replays');
      const old = times(files(size), (i) => `${i}.json.gz`);
      mkdirSync(folder);
      for (const file of old) [writeFileSync(join(folder, file), ''), truncateSync(join(folder, file), bytes(size))];
      await finish(call, await move(call, 'release'));
      await delay(1000);
      if (readdirSync(folder).length < old.length + 2) throw new Error('The oldest was removed.');
    },
  }));

await limit('Objects', 50, 51, /objects/, (count) => scene(sceneOf({ objects: times(count, block) })));
await limit('Obstacles', 100, 101, /obstacles/, (count) => scene(sceneOf({ obstacles: times(count, obstacle) })));
await limit("A scene's zones", 100, 101, /zones/, (count) => scene(sceneOf({ zones: times(count, zone) })));
await limit("The config's zones", 100, 101, /keep_out/, (count) => ({
  cell: { limits: { keep_out: times(count, zone) } },
}));
await limit("A tool's shapes", 50, 51, /shapes/, (count) => ({
  cell: { tool: { shapes: times(count, () => ({ sphere: 0.01 })) } },
}));
await limit('Metres', 20, 20.01, /not millimetres/, (x) =>
  scene(sceneOf({ obstacles: [{ ...obstacle(0), position: [x, 0, 0] }] })),
);
await limit('Kilograms', 10_000, 10_001, /mass/, (mass) => scene(sceneOf({ objects: [{ ...block(0), mass }] })));
await limit('Scene bytes', MB, MB + 1, /over 1 MB/, (bytes) => scene(padded(sceneOf({}), bytes)));
await limit('URDF bytes', 4 * MB, 4 * MB + 1, /over 4 MB/, (bytes) =>
  urdf('<gazebo a="1"/>'.repeat(270_000).padEnd(bytes - URDF.length)),
);
await limit('URDF nesting', 100, 101, /nested/, (depth) => urdf('<a>'.repeat(depth) + '</a>'.repeat(depth)));
await limit('URDF links', 1000, 1001, /1000/, (count) =>
  urdf(
    times(
      count - 8,
      (i) =>
        `<link name="l${i}"/><joint name="j${i}" type="fixed"><parent link="${i % 20 ? `l${i - 1}` : 'tool0'}"/><child link="l${i}"/></joint>`,
    ).join(''),
  ),
);
await limit('URDF joints', 1000, 1001, /1000/, (count) =>
  urdf(
    times(
      count - 7,
      (i) => `<joint name="j${i}" type="fixed"><parent link="a${i}"/><child link="b${i}"/></joint>`,
    ).join(''),
  ),
);

const tetrahedra = (count) =>
  `v 0 0 0\nv .01 0 0\nv 0 .01 0\nv 0 0 .01\n${times(count, (i) => `o p${i}\nf 1 2 3\nf 1 2 4\n`).join('')}`;
await limit('Pieces of a mesh', 2000, 2001, /over 2000 pieces/, (count) => mesh('a.obj', tetrahedra(count)));
for (const [name, write, triangles] of [
  ['a.stl', stlOf, 1_340_000],
  ['a.obj', (shape) => new OBJExporter().parse(shape), 440_000],
  ['a.dae', (shape) => colladaOf(shape.geometry, 1), 1_200_000],
]) {
  const content = write(knot(triangles));
  await limit(`Bytes of ${name}`, 64 * MB, 64 * MB + 1, /over 64 MB/, (bytes) => mesh(name, padded(content, bytes)));
}

const robot = await new McpEmulator().start();
let served;
const pictures = createServer(async (_request, response) => response.end(await served())).listen(0, '127.0.0.1');
await once(pictures, 'listening');
const camera = (picture, use, seconds = 0) => {
  served = () => delay(seconds * 1000, picture);
  return {
    device: 'camera',
    cell: { ...robot.settings, camera: { url: `http://127.0.0.1:${pictures.address().port}/` } },
    use,
  };
};
const noise = (width, height) =>
  sharp({ create: { width, height, channels: 3, noise: { type: 'gaussian', sigma: 60 } } })
    .jpeg()
    .toBuffer();
const look = async (call) =>
  call('get_frame', { frame_id: (await call('capture_frame_ref')).frame_id, max_size: 4096 });
await limit('Rows of a picture 4096 wide', 3072, 3073, /pixel limit/, async (rows) =>
  camera(await noise(4096, rows), look),
);
await limit('Bytes of a picture', 32 * MB, 32 * MB + 1, /at most 32 MB/, async (bytes) =>
  camera(padded(await noise(64, 48), bytes), look),
);
await limit('Seconds for a picture', 4.5, 5.5, /no picture in 5 s/, async (seconds) =>
  camera(await noise(64, 48), look, seconds),
);
const revisit = (count) => async (call) => {
  const { frame_id } = await call('capture_frame_ref');
  for (let i = 1; i < count; i++) await call('capture_frame_ref');
  await call('get_frame', { frame_id });
};
await limit('Frames kept', 16, 17, /newest frames/, (count) => ({ device: 'camera', use: revisit(count) }));
const plain = await sharp({ create: { width: 4096, height: 3072, channels: 3, background: 'grey' } })
  .jpeg()
  .toBuffer();
await limit('Frames of 36 MB kept', 7, 8, /newest frames/, (count) => camera(plain, revisit(count)));
robot.close();
pictures.close();

const bridge = await new RosEmulator(2).start();
await limit('Detections', 100, 101, /Only 100 were found/, (count) => {
  // Rows of red squares, each 20 pixels wide, 5 cm above a black table.
  const [width, height, pitch] = [640, 480, 40];
  const isSquare = (u, v) =>
    u % pitch >= 20 && v % pitch >= 20 && u < 600 && 15 * Math.floor(v / pitch) + Math.floor(u / pitch) < count;
  const image = (encoding, pixel) => {
    const data = Buffer.from(times(width * height, (i) => pixel(isSquare(i % width, Math.floor(i / width)))).flat());
    return { width, height, encoding, step: data.length / height, data: data.toString('base64') };
  };
  bridge.topics = {
    '/c': image('rgb8', (red) => [red * 255, 0, 0]),
    '/d': image('16UC1', (red) => [red ? 0xb6 : 0xe8, 0x03]),
  };
  const intrinsics = { width, height, fx: 600, fy: 600, cx: width / 2, cy: height / 2 };
  const pose = { position: [1.5, 0, 1], rpy: [180, 0, 0] };
  return {
    device: 'camera',
    cell: { ...bridge.settings, camera: { topic: '/c', depth_topic: '/d', intrinsics, pose } },
    async use(call) {
      const { objects } = await call('detect_objects', { frame_id: (await call('capture_frame_ref')).frame_id });
      if (objects.length !== count) throw new Error(`Only ${objects.length} were found.`);
    },
  };
});
bridge.close();
