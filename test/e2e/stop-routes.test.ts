import { existsSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { expect, test, vi } from 'vitest';
import { Hosting } from '../../electron/hosting.ts';
import { button, openConsole } from '../support/console.ts';
import { CELL, Lab } from '../support/lab.ts';

/** Each opens its way to the host, and returns how to stop the arm by it. */
const ROUTES = {
  '`interlock stop`': (lab) => () => lab.cli('stop'),
  async '`interlock approvals`'(lab) {
    const terminal = lab.terminal('approvals');
    await terminal.shows('Waiting for requests');
    return () => terminal.type('stop');
  },
  async 'the console in a browser'(lab) {
    const page = await openConsole(lab);
    return () => button(page, 'Stop').click();
  },
  async 'the desktop app as the host'(lab) {
    const hosting = new Hosting(lab.config);
    lab.cleanups.push(() => hosting.close());
    await hosting.operatorTransport();
    return () => lab.stop();
  },
  async 'an agent over stdio'(lab) {
    const client = await lab.client();
    return () => client.call('arm__stop');
  },
  async 'an agent over HTTP'(lab) {
    const client = new Client({ name: 'remote', version: '1' });
    await client.connect(new StreamableHTTPClientTransport(new URL(await lab.gateway())));
    lab.cleanups.push(() => client.close());
    return () => client.callTool({ name: 'arm__stop' });
  },
};

test.each(Object.keys(ROUTES))("Stop by %s does not wait for the host's thread", async (route) => {
  const lab = new Lab(CELL);
  const hold = join(lab.dir, 'hold');
  const env = { HOLD_HOST: hold, NODE_OPTIONS: `--require ${JSON.stringify(resolve('test/fixtures/hold-host.cjs'))}` };
  Object.assign(lab.env, env);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const stop = await ROUTES[route](lab);
  await (await lab.client()).call('arm__get_current_pose');
  const stopRecord = () => lab.records().find(({ event }) => event === 'stop');

  lab.write('hold', '');
  lab.cleanups.push(() => rmSync(hold, { force: true }));
  await expect.poll(() => existsSync(`${hold}.held`)).toBe(true);
  const stopping = stop();
  await expect.poll(() => existsSync(join(lab.paths.dir, 'stopped'))).toBe(true);
  expect(stopRecord()).toBeUndefined();

  rmSync(hold);
  await stopping;
  await expect.poll(() => stopRecord()?.approver).toBeTruthy();
});
