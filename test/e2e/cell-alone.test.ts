import { once } from 'node:events';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, test } from 'vitest';
import { announced, CELL, CLI, Lab, textOf } from '../support/lab.ts';

const SLOW_TURN = { joints: [90, -90, 90, -90, -90, 0], speed: 0.005 };

async function join(lab, transport, capabilities = {}) {
  const client = new Client({ name: 'direct', version: '1' }, { capabilities });
  lab.cleanups.push(() => client.close());
  await client.connect(transport);
  return Object.assign(client, {
    call: (name, args = {}, _meta?) => client.callTool({ name, arguments: args, _meta }),
  });
}

const stdio = (lab, device) =>
  new StdioClientTransport({
    command: process.execPath,
    args: [CLI, 'server', device],
    cwd: lab.dir,
    env: lab.env,
    stderr: 'ignore',
  });

test('the arm alone plans for itself, owns the cell, and obeys stop and reset', async () => {
  const lab = new Lab(CELL);
  const arm = await join(lab, stdio(lab, 'arm'));
  expect(JSON.stringify(await arm.listTools())).not.toContain('interlock/');
  await arm.call('get_current_pose');
  expect(textOf(await arm.call('set_speed_mode', { mode: 'high' }, { 'interlock/digest': 'approved' }))).toMatch(
    /^no_operator/,
  );
  const { task_id } = (await arm.call('move_to_joint_pose', SLOW_TURN)).structuredContent;

  expect((await lab.cli('stop')).stdout).toMatch(/^Stopped 1 arm/);
  await expect
    .poll(async () => (await arm.call('get_task_status', { task_id })).structuredContent.status)
    .toBe('stopped');
  expect(await lab.cli('server', 'arm')).toMatchObject({ code: 1, stderr: expect.stringContaining('is in use') });
  expect(await lab.cli('run')).toMatchObject({ code: 1, stderr: expect.stringContaining('alone') });

  lab.terminal('reset');
  await expect.poll(async () => (await arm.call('get_current_pose')).structuredContent.stopped).toBe(false);
});

test('a server whose URDF is missing says so as it starts', async () => {
  const lab = new Lab({ ...CELL, cell: { urdf: 'gone.urdf' } });
  expect(await lab.cli('server', 'arm')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('gone.urdf: there is no such file'),
  });
});

test('a server that dies during a move starts again stopped', async () => {
  const lab = new Lab(CELL);
  const transport = stdio(lab, 'arm');
  const arm = await join(lab, transport);
  await arm.call('get_current_pose');
  await arm.call('move_to_joint_pose', SLOW_TURN);
  await new Promise((gone) => {
    arm.onclose = gone;
    process.kill(transport.pid, 'SIGKILL');
  });
  const again = await join(lab, stdio(lab, 'arm'));
  expect(textOf(await again.call('release'))).toMatch(/^stopped: .*host went away/);
});

test('over HTTP the arm asks its client to confirm, and the camera serves frames', async () => {
  const lab = new Lab(CELL);
  const over = async (server, capabilities) =>
    join(lab, new StreamableHTTPClientTransport(new URL(await announced(server, /^MCP: (\S+)/))), capabilities);
  const server = lab.start('server', 'arm', '--http');
  const arm = await over(server, { elicitation: {} });
  arm.setRequestHandler(ElicitRequestSchema, () => ({ action: 'accept', content: { confirm: true } }));
  expect((await arm.call('set_speed_mode', { mode: 'high' })).structuredContent.state.speed_mode).toBe('high');
  server.kill();
  await once(server, 'exit');

  const camera = await over(lab.start('server', 'camera', '--http'));
  const { frame_id } = (await camera.call('capture_frame_ref')).structuredContent;
  expect((await camera.call('get_frame', { frame_id })).content[1].type).toBe('image');
});
