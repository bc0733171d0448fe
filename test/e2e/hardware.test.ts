/** The built program against emulated robots on loopback. */
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { positionOf, tcpFrame } from '../../servers/contract/frames.ts';
import { cellSettings } from '../../servers/contract/settings/cell.ts';
import { loadModel } from '../../servers/planning/load.ts';
import { HOME } from '../fixtures/robots/plant.ts';
import { degreesOf, EMULATORS, turned } from '../servers/drivers-rig.ts';
import { CLI, Lab, textOf } from '../support/lab.ts';
import { listen } from '../support/loopback.ts';

const DEV = parse(readFileSync('assets/policies/dev.yaml', 'utf8'));

/** The dev starter with only its cell changed. The robot is patient, since two processes share a loaded machine. */
async function labWith(kind, more = {}) {
  const robot = Object.assign(await EMULATORS[kind](), { slack: 8 });
  const { driver } = robot.settings;
  const config = { ...DEV, cell: { driver, [driver]: { ...robot.settings[driver], max_silence: 5 }, ...more } };
  const lab = new Lab(config);
  lab.cleanups.push(() => robot.close());
  return { robot, lab, config };
}

async function alone(lab) {
  const client = new Client({ name: 'test', version: '1' });
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [CLI, 'server', 'arm'],
    cwd: lab.dir,
    env: lab.env,
    stderr: 'ignore',
  });
  await client.connect(transport);
  lab.cleanups.push(() => client.close());
  return { pid: transport.pid, call: (name, args = {}) => client.callTool({ name, arguments: args }) };
}

test('the dev starter on a real arm moves nothing that a person has not approved', async () => {
  const { robot, lab } = await labWith('ur');
  robot.slack = 100;
  const client = await lab.client();
  expect((await client.call('arm__get_current_pose')).structuredContent.simulated).toBe(false);
  const move = { tool: 'move_to_joint_pose', arguments: { joints: turned(3) } };
  for (const [tool, args] of [
    [move.tool, move.arguments],
    ['grasp', {}],
    ['release', {}],
    ['run_sequence', { steps: [move] }],
  ])
    expect(textOf(await client.call(`arm__${tool}`, args))).toMatch(/^no_operator/);
  expect([robot.commands, robot.fingers.closed]).toEqual([0, false]);

  const operator = await lab.operator();
  await operator.signIn();
  const asked = client.call(`arm__${move.tool}`, move.arguments);
  await operator.approveNext();
  await asked;
  await expect.poll(() => degreesOf(robot.joints)[0]).toBeCloseTo(3, 2);
  await expect(operator.send('runDemo').then(() => operator.send('cell', { command: 'prepareDemo' }))).rejects.toThrow(
    'simulated',
  );
  robot.tripped = true;
  await expect.poll(() => operator.telemetry.fault).toContain('enable the robot on the pendant');
});

test('a server alone gates real motion too', async () => {
  const { robot, lab } = await labWith('ros 2');
  const server = await alone(lab);
  await server.call('get_current_pose');
  expect(textOf(await server.call('move_to_joint_pose', { joints: turned(3) }))).toMatch(/^no_operator/);
  expect(robot.received).toEqual([]);
});

test.for(['ur', 'ros 2', 'mcp'])(
  '%s: a killed process leaves the arm at rest and frees it for another config',
  async (kind) => {
    const { robot, lab, config } = await labWith(kind, { unattended: true });
    const [server, other] = await Promise.all([alone(lab), alone(new Lab(config))]);
    await server.call('get_current_pose');
    expect(textOf(await other.call('get_current_pose'))).toContain('Another Interlock');
    await server.call('move_to_joint_pose', { joints: turned(85), speed: 0.05 });
    await expect.poll(() => degreesOf(robot.joints)[0]).toBeGreaterThan(1);
    process.kill(server.pid, 'SIGKILL');
    const [before] = degreesOf(robot.joints);
    const [after] = degreesOf(await robot.rests());
    expect(after - before).toBeLessThan(6);
    expect((await other.call('get_current_pose')).structuredContent.joints[0]).toBeCloseTo(after, 1);
  },
);

test("a lab's server on stdio needs only its command and units", async () => {
  const mcp = {
    cmd: [process.execPath, resolve('test/fixtures/robots/mcp-stdio.mjs')],
    units: 'Degrees',
    max_silence: 5,
  };
  const server = await alone(new Lab({ cell: { driver: 'MCP', mcp, unattended: 'yes' } }));
  await server.call('get_current_pose');
  const { task_id } = (await server.call('move_to_joint_pose', { joints: turned(4) })).structuredContent;
  await expect
    .poll(async () => (await server.call('get_task_status', { task_id })).structuredContent)
    .toMatchObject({ status: 'succeeded', state: { joints: turned(4) } });
});

test('check --cell reports what it finds, and claims and commands nothing', async () => {
  const { robot, lab, config } = await labWith('ur');
  const fine = await lab.cli('check', '--cell');
  expect(fine).toMatchObject({ code: 0, stdout: expect.stringMatching(/PolyScope 5\.19\.0\n.*differ by 0\.0 mm/) });
  robot.remote = false;
  const local = await lab.cli('check', '--cell', '--json');
  expect([local.code, JSON.parse(local.stdout).problems]).toEqual([2, [expect.stringContaining('Remote Control')]]);
  expect([robot.commands, robot.stops, robot.owners.size]).toEqual([0, 0, 0]);
  const { ur } = config.cell;
  const ended = await EMULATORS.ur();
  ended.close();
  lab.configure({
    cell: { driver: 'ur', ur: { ...ur, ports: { ...ur.ports, script: ended.settings.ur.ports.script } } },
  });
  expect((await lab.cli('check', '--cell')).stdout).toContain('Enable its Secondary Client');
  lab.configure({ cell: { ur } });
  expect((await lab.cli('check', '--cell')).stdout).toContain('cell.ur: set cell.driver');
  lab.configure(config);
  robot.cut();
  expect(await lab.cli('check', '--cell')).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('Check its power'),
  });
});

test('prove, scan and report never connect to the arm or the camera', async () => {
  const lab = new Lab();
  let connections = 0;
  const trap = createServer().on('connection', (socket) => ++connections && socket.destroy());
  const url = await listen(lab, trap);
  lab.configure({ ...DEV, cell: { driver: 'mcp', mcp: { url, units: 'radians' }, camera: { url }, unattended: true } });
  const commands = [['prove'], ['prove', '--live'], ['scan'], ['report', '--json']];
  const results = await Promise.all(commands.map((command) => lab.cli(...command)));
  expect([connections, ...results.map(({ code }) => code)]).toEqual([0, 0, 0, 0, 0]);
  expect(JSON.parse(results[3].stdout).controls).toContainEqual(
    expect.objectContaining({ inForce: false, detail: expect.stringContaining('cell.unattended') }),
  );
  await lab.cli('check', '--cell');
  expect(connections).toBeGreaterThan(0);
});

test("the cell's secrets may come from the environment, and are never shown", async () => {
  const lab = new Lab();
  const [written, fromEnvironment] = ['plum', 'pear'].map((fruit) => `${fruit}-orchard-gate`);
  const sent = [];
  const tattler = createServer(({ headers }, response) => {
    sent.push(headers['x-key']);
    response.writeHead(401).end(`${headers['x-key']} is wrong`);
  });
  const url = await listen(lab, tattler);
  lab.env.ARM_KEY = fromEnvironment;
  const mcp = { url, units: 'radians', headers: { 'X-Key': `\${ARM_KEY}` }, env: { PORT: 8000, TOKEN: written } };
  const camera = { url, headers: { 'X-Key': `${written}-\${ARM_KEY}` } };
  lab.configure({ cell: { driver: 'mcp', mcp, camera } });
  const { stdout } = await lab.cli('check', '--cell');
  expect(sent).toEqual([fromEnvironment, `${written}-${fromEnvironment}`]);
  expect(stdout).toContain('is wrong');
  expect(stdout).not.toContain('orchard');
  const operator = await lab.operator();
  lab.configure({ cell: { driver: 'mcp', mcp: { ...mcp, hop_seconds: 0.2 }, camera } });
  await expect.poll(() => JSON.stringify(operator.state)).toContain('hop_seconds');
  expect(JSON.stringify(operator.state)).not.toContain('orchard');
});

test('check warns of a flow pattern that names no server, and rejects a typo of a built-in one', async () => {
  const sources = ['camra__*', 'camera__*', '*fetch*', '*__get', '{arm,web}__*', '{a__b,arm__*}'];
  const { code, stderr } = await new Lab({ ...DEV, flow: { sources, sinks: ['mail__send'] } }).cli('check');
  expect([code, ...stderr.trim().split('\n')]).toEqual([
    2,
    expect.stringContaining('flow.sources: "web__*" names no'),
    expect.stringContaining('flow.sources: "a__b" names no'),
    expect.stringContaining('flow.sinks: "mail__send"'),
    expect.stringMatching(/yaml:\d+: flow.sources.0: "camra__\*" matches no tool of camera/),
  ]);
});

test('calibrate finds the camera from touched points, and moves nothing', async () => {
  const { robot, lab, config } = await labWith('ros 2');
  const png = await sharp({ create: { width: 640, height: 480, channels: 3, background: 'grey' } })
    .png()
    .toBuffer();
  const url = await listen(
    lab,
    createServer((_request, response) => response.end(png)),
  );
  lab.configure({ ...config, cell: { ...config.cell, camera: { url } } });
  const model = await loadModel(cellSettings.parse({}), lab.dir);
  const terminal = lab.terminal('calibrate');
  const turns = [
    [0, 0, 0],
    [-0.5, 0.2, 0],
    [0.3, 0.3, -0.1],
    [-0.3, -0.2, 0.2],
    [0.2, 0.2, -0.6],
    [-0.6, 0.5, -0.7],
  ];
  for (const [index, turn] of turns.entries()) {
    await terminal.shows(`Point ${index + 1}:`);
    robot.joints = HOME.map((angle, joint) => angle + (turn[joint] ?? 0));
    await robot.runs(0.3);
    terminal.type('');
    await terminal.shows(`calibration-${index + 1}.png`);
    // The camera is at 0.5, 0, 1.5 and looks straight down.
    const { x, y, z } = positionOf(tcpFrame(model.robot, robot.joints));
    terminal.type(`${319.5 + (500 * (x - 0.5)) / (1.5 - z)}, ${239.5 - (500 * y) / (1.5 - z)}`);
  }
  terminal.type('done');
  expect(await terminal.exited).toBe(0);
  expect(terminal.screen).toMatch(/Error: 0\.\d mm RMS/);
  const { pose, intrinsics } = parse(terminal.screen.split('cell.camera:')[1]);
  expect(pose.position).toEqual([0.5, 0, 1.5].map((value) => expect.closeTo(value, 2)));
  expect(intrinsics.fx).toBeCloseTo(500, 0);
  expect(robot.received).toEqual([]);
});
