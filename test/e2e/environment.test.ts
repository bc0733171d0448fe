import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { CELL, Lab, toolNamed } from '../support/lab.ts';

const KEPT = { LANG: 'de_DE.UTF-8', ROS_DOMAIN_ID: '7', https_proxy: 'http://proxy.invalid:3128' };
const WITHHELD = {
  GITHUB_TOKEN: 'not for this server',
  SSH_AUTH_SOCK: '/nowhere',
  LC_PASSPHRASE: 'smuggled',
  ALL_PROXY: 'me:hunter2@proxy.invalid:3128',
  ROS_MASTER_URI: 'http://me:hunter2@robot.invalid',
};

/** A server that writes down its environment as it starts. */
function telling(lab) {
  const dump = join(lab.dir, 'env.json');
  const hook = lab.write(
    'dump.cjs',
    `require('fs').writeFileSync(${JSON.stringify(dump)}, JSON.stringify(process.env))`,
  );
  const [node, ...rest] = lab.scripted('lab', [toolNamed('echo')]).cmd;
  return { cmd: [node, '-r', hook, ...rest], seen: () => JSON.parse(readFileSync(dump, 'utf8')) };
}

test.each([['run'], ['scan'], ['capabilities'], ['prove', '--live'], ['check', '--cell']])(
  'a server started by %s gets a safe base and what its entry names',
  async (...command) => {
    const lab = new Lab();
    Object.assign(lab.env, KEPT, WITHHELD, { BAY: 'left' });
    const { cmd, seen } = telling(lab);
    const entry = { cmd, env: { PLACE: `bay \${BAY}` } };
    lab.configure(
      command[0] === 'check'
        ? { ...CELL, cell: { driver: 'mcp', mcp: { ...entry, units: 'degrees' } } }
        : { mode: 'allow', servers: { lab: entry } },
    );
    if (command[0] === 'run') await (await lab.client()).call('lab__echo');
    else await lab.cli(...command);
    expect(seen()).toMatchObject({ ...KEPT, PATH: process.env.PATH, PLACE: 'bay left' });
    expect(Object.keys(seen()).filter((name) => name in WITHHELD || /^(BAY|INTERLOCK_)/.test(name))).toEqual([]);
  },
);

test('an imported server keeps its own variables, and those that it forwards to a container', async () => {
  const lab = new Lab({ servers: {} });
  Object.assign(lab.env, WITHHELD);
  const { cmd, seen } = telling(lab);
  const args = [...cmd.slice(1), 'run', '-e', 'GITHUB_TOKEN', '-e', 'OWN', '-e', 'NEVER_SET'];
  const file = lab.write(
    'mcp.json',
    JSON.stringify({ mcpServers: { lab: { command: cmd[0], args, env: { OWN: 'its own' } } } }),
  );
  await lab.cli('connect', 'cursor', '--import', '--file', file);
  expect(parse(readFileSync(lab.config, 'utf8')).servers.lab.env.GITHUB_TOKEN).toBe(`\${GITHUB_TOKEN}`);
  expect((await (await lab.client()).listTools()).tools).toHaveLength(1);
  expect(seen()).toMatchObject({ OWN: 'its own', GITHUB_TOKEN: WITHHELD.GITHUB_TOKEN });
});
