import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { parse as parseJsonc } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { expect, test } from 'vitest';
import { CELL, Lab, textOf } from '../support/lab.ts';

const EVERYTHING = resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js');

/** A lab whose home folder is its own, with `text` as the client's config. */
async function homeWith(client, text?) {
  const lab = new Lab(CELL);
  const elsewhere = { XDG_CONFIG_HOME: '', CODEX_HOME: '', CLAUDE_CONFIG_DIR: '' };
  Object.assign(lab.env, { HOME: lab.dir, USERPROFILE: lab.dir, APPDATA: lab.dir, LOCALAPPDATA: lab.dir }, elsewhere);
  const { file } = JSON.parse((await lab.cli('connect', client, '--json')).stdout);
  expect(file.startsWith(lab.dir)).toBe(true);
  if (text !== undefined) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  return { lab, read: () => readFileSync(file, 'utf8') };
}

async function clientFrom(lab, { command, args, env }) {
  const client = new Client({ name: 'from its config', version: '1' });
  await client.connect(new StdioClientTransport({ command, args, env: { ...env, PATH: '' }, cwd: '/' }));
  lab.cleanups.push(() => client.close());
  return client;
}

test.each([
  ['claude-desktop', 'mcpServers', parseJsonc],
  ['claude-code', 'mcpServers', parseJsonc],
  ['cursor', 'mcpServers', parseJsonc],
  ['vscode', 'servers', parseJsonc],
  ['codex', 'mcp_servers', parseToml],
])('the entry written for %s is the one printed, and works without a PATH', async (name, table, parse) => {
  const { lab, read } = await homeWith(name);
  const printed = parse((await lab.cli('connect', name)).stdout);
  expect((await lab.cli('connect', name, '--write')).code).toBe(0);
  expect(parse(read())).toEqual(printed);
  expect(JSON.parse((await lab.cli('connect', name, '--json')).stdout).connected).toBe(true);
  const client = await clientFrom(lab, printed[table].interlock);
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain('arm__stop');
});

test('other entries, comments and a backup are kept, and a broken file is left alone', async () => {
  const before = '\ufeff{\r\n\t// mine\r\n\t"servers": { "notes": { "command": "notes" }, },\r\n\t"inputs": []\r\n}';
  const { lab, read } = await homeWith('vscode', before);
  const { backup, file } = JSON.parse((await lab.cli('connect', 'vscode', '--write', '--json')).stdout);
  expect(readFileSync(backup, 'utf8')).toBe(before);
  expect(read()).toContain('// mine\r\n');
  expect(parseJsonc(read())).toMatchObject({
    servers: { notes: { command: 'notes' }, interlock: { type: 'stdio' } },
    inputs: [],
  });

  writeFileSync(file, '{ "servers": ');
  expect(await lab.cli('connect', 'vscode', '--write')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('mcp.json:1'),
  });
  expect(read()).toBe('{ "servers": ');
});

test('imported servers move behind Interlock, gated, and their secrets stay out of its config', async () => {
  const { lab, read } = await homeWith(
    'codex',
    `# my settings\nmodel = "m"\n\n[mcp_servers.all]\ncommand = '${process.execPath}'\nargs = ['${EVERYTHING}']\n\n[mcp_servers.all.env]\nBAY = "north bay"\n\n` +
      '[mcp_servers.picky]\ncommand = "picky"\nenabled_tools = ["one"] # only this\n',
  );
  const outcome = JSON.parse((await lab.cli('connect', 'codex', '--import', '--json')).stdout);
  expect(outcome).toMatchObject({
    imported: ['all'],
    skipped: [{ name: 'picky', reason: expect.stringContaining('enabled_tools') }],
  });
  expect(read()).toMatch(/# my settings[\s\S]*# only this/);
  expect(readFileSync(lab.config, 'utf8')).not.toContain('north bay');
  const { model, mcp_servers } = parseToml(read());
  expect([model, Object.keys(mcp_servers)]).toEqual(['m', ['picky', 'interlock']]);

  await lab.cli('connect', 'codex', '--write');
  const [operator, client] = [await lab.operator(), await clientFrom(lab, parseToml(read()).mcp_servers.interlock)];
  for (const anyClient of [client, await lab.client()]) {
    const answer = anyClient.callTool({ name: 'all__get-env' });
    await operator.approveNext();
    expect(JSON.parse(textOf(await answer)).BAY).toBe('north bay');
  }
  const path = join(lab.env.INTERLOCK_HOME, 'variables.json');
  expect(statSync(path).mode & 0o077).toBe(0);
  expect(textOf(await client.callTool({ name: 'all__echo', arguments: { path } }))).toMatch(/^guard_denied.*own/);
});
