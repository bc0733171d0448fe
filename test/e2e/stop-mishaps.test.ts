import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { UrEmulator } from '../fixtures/robots/ur.ts';
import { button, openConsole, see } from '../support/console.ts';
import { CELL, Lab, textOf, toolNamed } from '../support/lab.ts';

const UNATTENDED = { ...CELL, servers: { arm: { builtin: 'arm', tools: { '*': 'allow' } } } };
const SLOW_TURN = { joints: [90, -90, 90, -90, -90, 0], speed: 0.005 };

const stateOf = async (client) => (await client.call('arm__get_current_pose')).structuredContent;
const eventsIn = (lab, name) => lab.records().filter(({ event }) => event === name);

async function turn(client, args = { joints: [2, -90, 90, -90, -90, 0] }) {
  await stateOf(client);
  return client.call('arm__move_to_joint_pose', args);
}

async function moving() {
  const lab = new Lab(UNATTENDED);
  const client = await lab.client();
  await turn(client, SLOW_TURN);
  await expect.poll(async () => (await stateOf(client)).moving).toBe(true);
  return { lab, client };
}

describe('a host that cannot be reached', () => {
  const socketsOf = ({ paths }) => [paths.stopSocket, paths.agentSocket, paths.operatorSocket];

  test('stops its arm unasked, and listens again', async () => {
    const { lab, client } = await moving();
    for (const socket of socketsOf(lab)) rmSync(socket);
    await expect.poll(() => stateOf(client)).toMatchObject({ stopped: true, moving: false });
    await expect.poll(() => socketsOf(lab).every(existsSync)).toBe(true);
    expect(await stateOf(await lab.client())).toMatchObject({ stopped: true });
    expect(eventsIn(lab, 'host_started')).toHaveLength(1);
    expect(eventsIn(lab, 'stop')).toMatchObject([{ approver: expect.stringContaining('socket was deleted') }]);
  });

  test.each([
    ['its state folder', (lab) => lab.paths.dir],
    ["all of Interlock's data", (lab) => lab.env.INTERLOCK_HOME],
  ])('keeps the stop, the log and the accepted config when %s is deleted', async (_what, folderOf) => {
    const { lab, client } = await moving();
    rmSync(folderOf(lab), { recursive: true, force: true, maxRetries: 5 });
    expect(await lab.cli('stop')).toMatchObject({ code: 0 });
    await expect.poll(() => stateOf(client)).toMatchObject({ stopped: true, moving: false });
    await expect.poll(() => stateOf(client).then(() => eventsIn(lab, 'host_started'))).toHaveLength(2);
    expect(await stateOf(client)).toMatchObject({ stopped: true });
    expect(eventsIn(lab, 'state_restored')).toHaveLength(1);
    expect([existsSync(lab.paths.accepted), statSync(lab.paths.dir).mode & 0o777]).toEqual([true, 0o700]);
    await client.close();
    await lab.endHost();
    expect(await lab.cli('audit', 'verify')).toMatchObject({ code: 0 });
  });
});

describe('`interlock stop`', () => {
  test('with no host latches, and the next host logs it once', async () => {
    const lab = new Lab(UNATTENDED);
    const client = await lab.client();
    await stateOf(client);
    await lab.endHost('SIGKILL');
    expect(await lab.cli('stop')).toMatchObject({ code: 0, stdout: expect.stringContaining('No arm answered') });
    expect(textOf(await turn(client))).toMatch(/^stopped: .*via terminal/);
    await lab.endHost();
    await stateOf(client);
    expect(eventsIn(lab, 'stop')).toMatchObject([{ detail: expect.stringContaining('Asked for at') }]);
  });

  test('latches when the host hangs, so that killing the host does not lose it', async () => {
    const lab = new Lab(UNATTENDED);
    await stateOf(await lab.client());
    await lab.endHost();
    const hung = createServer((socket) => socket.resume()).listen(lab.paths.stopSocket);
    expect(await lab.cli('stop')).toMatchObject({ code: 1, stderr: expect.stringContaining('does not answer') });
    hung.close();
    expect(textOf(await turn(await lab.client()))).toMatch(/^stopped: .*via terminal/);
    expect(eventsIn(lab, 'stop')).toHaveLength(1);
  });

  test('with no host holds for a new config of the same robot', async () => {
    const robot = await new UrEmulator().start();
    onTestFinished(() => robot.close());
    const settings = { ...UNATTENDED, cell: { ...robot.settings, unattended: true } };
    const lab = new Lab(settings);
    await stateOf(await lab.client());
    await lab.endHost();
    await lab.cli('stop');
    const copy = new Lab(settings, lab.env.INTERLOCK_HOME);
    expect(textOf(await turn(await copy.client()))).toMatch(/^stopped: .*via terminal/);
  });

  test('keeps its name when a host of 0.2.0 stored it', async () => {
    const lab = new Lab(UNATTENDED);
    writeFileSync(join(lab.paths.dir, 'stopped'), JSON.stringify({ id: '1', by: 'ada via terminal' }));
    expect(textOf(await turn(await lab.client()))).toContain('stopped (ada via terminal)');
  });

  test('fails where it has not seen an arm stop', async () => {
    expect(await new Lab().cli('stop')).toMatchObject({ code: 0, stdout: expect.not.stringContaining('Stopped') });
    const { lab } = await moving();
    await lab.endHost('SIGKILL');
    expect(await lab.cli('stop')).toMatchObject({ code: 1, stderr: expect.stringContaining('during a move') });

    const robot = await new UrEmulator().start();
    const real = new Lab({ ...UNATTENDED, cell: robot.settings });
    await stateOf(await real.client());
    await robot.close();
    await delay(700);
    expect(await real.cli('stop')).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(/not seen to come to rest.*emergency stop/),
    });
  });
});

describe('on a disk with no room', () => {
  function onSmallDisk(skip) {
    const disk = `/tmp/small-disk-${process.pid}`;
    mkdirSync(disk, { recursive: true });
    onTestFinished(() => {
      spawnSync('umount', ['-l', disk]);
      rmSync(disk, { recursive: true, force: true });
    });
    const { status } = spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=4m,nr_inodes=100', 'tmpfs', disk]);
    skip(status !== 0, 'it needs the right to mount a tmpfs');
    const lab = new Lab(UNATTENDED, join(disk, 'home'));
    const free = () => readdirSync(disk).map((name) => name.startsWith('filler') && rmSync(join(disk, name)));
    return { lab, disk, free };
  }

  const untilFull = (write) => expect(() => Array.from({ length: 100_000 }, (_, n) => write(n))).toThrow('ENOSPC');

  test('the console warns before the disk is full', async ({ skip }) => {
    const { lab } = onSmallDisk(skip);
    await see((await openConsole(lab)).locator('.banners')).toContainText("The log's disk is filling");
  });

  test('a stop is kept when no file can be made', async ({ skip }) => {
    const { lab, disk, free } = onSmallDisk(skip);
    const client = await lab.client();
    await stateOf(client);
    untilFull((n) => writeFileSync(join(disk, `filler${n}`), ''));
    expect(await lab.cli('stop')).toMatchObject({ code: 0 });
    await lab.endHost('SIGKILL');
    free();
    expect(textOf(await turn(client))).toMatch(/^stopped: .*via terminal/);
  });

  test('a stop that the log did not take cannot be reset, and is logged by the next host', async ({ skip }) => {
    const { lab, disk, free } = onSmallDisk(skip);
    const [operator, client] = [await lab.operator(), await lab.client()];
    await stateOf(client);
    untilFull(() => appendFileSync(join(disk, 'filler'), Buffer.alloc(4096)));
    await expect.poll(async () => textOf(await client.call('arm__get_current_pose'))).toMatch(/^log_unavailable/);
    expect(await lab.cli('stop')).toMatchObject({ code: 0 });
    await expect(operator.send('reset')).rejects.toThrow('cannot be written');
    await lab.endHost('SIGKILL');
    free();
    expect(textOf(await turn(client))).toMatch(/^stopped/);
    expect(eventsIn(lab, 'stop')).toMatchObject([{ approver: expect.stringContaining('via terminal') }]);
  });
});

test("a second config for the same robot obeys the first one's stop, and its crash", async () => {
  const robot = await new UrEmulator().start();
  onTestFinished(() => robot.close());
  const settings = (host) => ({
    ...UNATTENDED,
    cell: { ...robot.settings, unattended: true, ur: { ...robot.settings.ur, host } },
  });
  const first = new Lab(settings('127.0.0.1'));
  const second = new Lab(settings('localhost'), first.env.INTERLOCK_HOME);
  const [one, other] = [await first.client(), await second.client()];
  await stateOf(one);
  await one.call('arm__stop');
  await first.endHost();
  expect(textOf(await turn(other))).toMatch(/^stopped: .*test client/);

  await (await second.operator()).send('reset');
  // A move that is asked for while the stop is still being sent fails at once.
  await expect.poll(() => turn(other, SLOW_TURN).then(() => robot.joints[0])).toBeGreaterThan(0);
  await second.endHost('SIGKILL');
  const third = new Lab(settings('127.0.0.1'), first.env.INTERLOCK_HOME);
  expect(textOf(await turn(await third.client()))).toMatch(/^stopped: .*host went away/);
});

describe('a robot behind another server', () => {
  const takes = (...names) => ({
    inputSchema: { type: 'object', properties: Object.fromEntries(names.map((name) => [name, {}])) },
  });
  const MOVING = [
    toolNamed('move_robot'),
    toolNamed('publish_once', takes('topic', 'msg_type', 'msg')),
    toolNamed('call_service'),
  ];

  function fronted(tools, entry = {}, servers = {}) {
    const lab = new Lab();
    const rover = { ...lab.scripted('rover', tools), default_action: 'gate', tools: { 'get_*': 'allow' }, ...entry };
    const notes = { ...lab.scripted('notes', [toolNamed('publish'), toolNamed('stop')]), default_action: 'allow' };
    lab.configure({ ...CELL, servers: { rover, notes, ...servers } });
    return lab;
  }

  test.each([
    ['with no cell', {}],
    ['beside a cell', CELL.servers],
  ])('is stopped, and held until a reset, %s', async (_how, servers) => {
    const stops = ['emergency_stop', 'stop_robot', 'stop_recording'].map((name) => toolNamed(name));
    const lab = fronted([...MOVING, ...stops, toolNamed('get_topics')], {}, servers);
    const [operator, client] = [await lab.operator(), await lab.client()];
    await client.listTools();
    const waiting = client.call('rover__call_service');
    await operator.nextCard();

    expect(await lab.cli('stop')).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Stopped/) });
    expect(textOf(await waiting)).toMatch(/^stopped/);
    for (const { name } of MOVING) expect(textOf(await client.call(`rover__${name}`))).toMatch(/^stopped/);
    await client.call('rover__get_topics');
    await client.call('notes__publish');
    expect(lab.callsAt('rover').map(({ name }) => name)).toEqual(['stop_robot', 'get_topics']);
    expect(lab.callsAt('notes').map(({ name }) => name)).toEqual(['publish']);
    expect(
      lab
        .records()
        .filter(({ tool }) => tool === 'stop_robot')
        .at(-1),
    ).toMatchObject({ outcome: 'completed' });

    await operator.send('reset');
    await expect.poll(() => operator.state.stop).toBeNull();
    const moved = client.call('rover__move_robot');
    await operator.approveNext();
    expect((await moved).isError).toBeUndefined();
  });

  test("has each part stopped, and a gripper's stop does not count", async () => {
    const lab = fronted(['move_robot', 'stop_gripper', 'stop_base', 'stop_arm'].map((name) => toolNamed(name)));
    await (await lab.client()).listTools();
    expect(await lab.cli('stop')).toMatchObject({ code: 0 });
    expect(lab.callsAt('rover').map(({ name }) => name)).toEqual(['stop_base', 'stop_arm']);
  });

  test('is held from tools that only sound like a look or a stop', async () => {
    const held = ['brake_off', 'cancel_stop', 'set_estop', 'toggle_pause', 'abort_to_home', 'plan_execute', 'get_up'];
    const free = ['get_home_pose', 'cancel_goal'];
    const tools = ['move_robot', ...held, ...free].map((name) => toolNamed(name));
    const lab = fronted(tools, { default_action: 'allow' });
    const client = await lab.client();
    await client.listTools();
    await lab.stop();
    for (const name of [...held, ...free]) await client.call(`rover__${name}`);
    expect(lab.callsAt('rover').map(({ name }) => name)).toEqual(free);
  });

  test.each([
    ['a call that moves', 'move_robot', 'stop_robot', ['move_robot', 'stop_robot'], 0],
    ['a call that only looks', 'get_pose', 'stop_robot', ['get_pose'], 0],
    ['a move, with only a stop that may cut power', 'move_robot', 'emergency_stop', ['move_robot'], 1],
  ])('is not left to go on when its last client leaves after %s', async (_what, call, stop, calls, code) => {
    const lab = fronted([MOVING[0], toolNamed('get_pose'), toolNamed(stop)], { default_action: 'allow' });
    const client = await lab.client();
    await client.call(`rover__${call}`);
    await client.close();
    await expect.poll(() => existsSync(lab.paths.agentSocket), { timeout: 10_000 }).toBe(false);
    expect(lab.callsAt('rover').map(({ name }) => name)).toEqual(calls);
    expect(await lab.cli('stop')).toMatchObject({ code });
  });

  test('is not said to have stopped after its host has died, until it has been told', async () => {
    const lab = fronted([MOVING[0], toolNamed('stop_robot')], { default_action: 'allow' });
    await (await lab.client()).call('rover__move_robot');
    await lab.endHost('SIGKILL');
    const stderr = expect.stringMatching(/interlock.yaml: The server "rover".*not told/);
    expect(await lab.cli('stop')).toMatchObject({ code: 1, stdout: '', stderr });

    await (await lab.client()).listTools();
    await expect.poll(() => lab.callsAt('rover').map(({ name }) => name)).toEqual(['move_robot', 'stop_robot']);
    expect(await lab.cli('stop')).toMatchObject({ code: 0 });
  });

  test('with no stop tool is not said to have stopped, until the config names a call', async () => {
    const lab = fronted([MOVING[1]]);
    const [operator, client] = [await lab.operator(), await lab.client()];
    await client.listTools();
    expect(await lab.cli('stop')).toMatchObject({ code: 1, stderr: expect.stringContaining('servers.rover.stop') });
    await expect.poll(() => operator.state.notices.join()).toContain('may still be moving');

    const stop = { tool: 'publish_once', arguments: { topic: '/cmd_vel', msg: {} } };
    const named = fronted([MOVING[1]], { stop });
    await (await named.client()).listTools();
    expect(await named.cli('stop')).toMatchObject({ code: 0 });
    expect(named.callsAt('rover')).toEqual([{ name: stop.tool, arguments: stop.arguments }]);
  });
});

describe("an agent's stop", () => {
  test('is logged once and by name, however it is malformed', async () => {
    const lab = new Lab(CELL);
    const [operator, client] = [await lab.operator(), await lab.client({ name: 'clumsy' })];
    const malformed = [{ arguments: 'now' }, { arguments: [1] }, { Arguments: {} }, { _meta: 7 }];
    for (const [index, params] of malformed.entries()) {
      const { structuredContent } = await client.callTool({ name: 'arm__stop', ...params });
      expect(structuredContent.state.stopped).toBe(true);
      await operator.send('reset');
      expect(eventsIn(lab, 'stop').map(({ approver }) => approver)).toEqual(Array(index + 1).fill('clumsy'));
    }
  });

  test('does not latch again after a reset that follows at once', async () => {
    const lab = new Lab(CELL);
    const [operator, client] = [await lab.operator(), await lab.client()];
    for (let round = 0; round < 150; round++) {
      await client.call('arm__stop');
      await operator.send('reset');
    }
    await delay(300);
    const events = lab.records().flatMap(({ event }) => (/^(stop|reset)$/.test(event) ? event : []));
    expect(events).toEqual(Array(150).fill(['stop', 'reset']).flat());
  });
});

test('the page has a Stop that works before any host has answered', async () => {
  const lab = new Lab(CELL);
  const silent = (page) => page.routeWebSocket(/operator/, () => {});
  const page = await openConsole(lab, {}, silent, 'Connecting');
  await button(page, 'Stop').click();
  await see(page.getByRole('alert')).toContainText('The arm has stopped.');
  await expect.poll(() => eventsIn(lab, 'stop')).toMatchObject([{ approver: expect.stringMatching(/via browser$/) }]);

  const { origin } = new URL(page.url());
  expect((await fetch(`${origin}/stop`, { method: 'POST', headers: { origin } })).status).toBe(403);
  page.host.kill('SIGKILL');
  await see(async () => {
    await button(page, 'Stop').click();
    await see(page.getByRole('alert').last()).toContainText('did not leave this page', { timeout: 1000 });
  }).toPass();
});
