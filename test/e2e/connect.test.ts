import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { parse as parseJsonc } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { withoutSecrets } from '../../proxy/connect/secret-words.ts';
import { CELL, Lab, textOf } from '../support/lab.ts';

const EVERYTHING = resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js');
const FILESYSTEM = resolve('node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');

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
  return { lab, file, read: () => readFileSync(file, 'utf8') };
}

async function clientFrom(lab, { command, args, env }, cwd = '/') {
  const client = new Client({ name: 'from its config', version: '1' });
  await client.connect(new StdioClientTransport({ command, args, env: { ...env, PATH: '' }, cwd }));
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

test('a client that changes configs is told what it loses, and what undo gives back', async () => {
  const { lab } = await homeWith('cursor');
  const [first, second] = ['first.yaml', 'second.yaml'].map((name) => join(lab.dir, name));
  for (const config of [first, second]) writeFileSync(config, 'mode: strict');
  const connect = async (config, ...flags) => (await lab.cli('connect', 'cursor', '--config', config, ...flags)).stdout;
  expect(await connect(first, '--write')).not.toContain('no longer');
  expect(await connect(second, '--import', '--dry-run')).toContain(`no longer reach the servers of ${first}`);
  expect(await connect(second, '--write')).toContain(`no longer reaches the servers of ${first}`);
  expect(await connect(second, '--undo')).toContain(`It now starts Interlock with ${first}`);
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

test('imported servers move behind Interlock, gated in a strict config, and their secrets stay out of it', async () => {
  const { lab, read } = await homeWith(
    'codex',
    `# my settings\nmodel = "m"\n\n[mcp_servers.all]\ncommand = '${process.execPath}'\nargs = ['${EVERYTHING}']\n\n[mcp_servers.all.env]\nBAY = "north bay"\n\n` +
      '# about picky\n[mcp_servers.picky]\ncommand = "picky"\nenabled_tools = ["one"] # only this\n',
  );
  lab.configure({ mode: 'strict' });
  const outcome = JSON.parse((await lab.cli('connect', 'codex', '--import', '--json')).stdout);
  expect(outcome).toMatchObject({
    imported: ['all'],
    skipped: [{ name: 'picky', reason: expect.stringContaining('enabled_tools') }],
  });
  expect(read()).toMatch(/# my settings[\s\S]*# about picky\n\[mcp_servers.picky[\s\S]*# only this/);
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

const KEY = 'k3y9Qw8Er7Ty6Ui5Op4As3Df';
const savedIn = (lab) => JSON.parse(readFileSync(join(lab.env.INTERLOCK_HOME, 'variables.json'), 'utf8'));

test("Claude Code's servers keep their folders and keys, a preview comes first, and undo restores every byte", async () => {
  const { lab, file, read } = await homeWith('claude-code');
  const [project, elsewhere] = ['project', 'some/where'].map((name) => join(lab.dir, name));
  for (const folder of [project, elsewhere]) mkdirSync(folder, { recursive: true });
  const tells = `fs.writeFileSync('told', JSON.stringify(process.argv.slice(2))); console.error(process.argv.at(-1));`;
  lab.write('project/server.mjs', `import fs from 'node:fs'; ${tells}`);
  const node = (...args) => ({ command: process.execPath, args });
  const files = { ...node(FILESYSTEM, '.'), autoApprove: ['list_allowed_directories'] };
  const local = { files, own: node('server.mjs', `\${HOME}/notes`, '--api-key', KEY), off: node('off.mjs') };
  const projects = { [project]: { mcpServers: local, disabledMcpServers: ['off'] } };
  const text = `\ufeff${JSON.stringify({ mcpServers: { files }, projects }, null, 2)}`;
  writeFileSync(file, text);
  await lab.cli('init', '--policy', 'balanced', '--force');
  await lab.cli('connect', 'cursor', '--write');
  const config = readFileSync(lab.config, 'utf8');

  const terminal = lab.terminal('connect', 'claude-code', '--import');
  await terminal.shows('Import it as [files-2]');
  terminal.type('work');
  await terminal.shows('Import? [y/N]');
  expect(terminal.screen).toMatch(
    /auto-approval of list_allowed.*run without asking if they read.*Cursor will reach.*turned off/s,
  );
  expect([read(), readFileSync(lab.config, 'utf8')]).toEqual([text, config]);
  terminal.type('y');
  expect(await terminal.exited).toBe(0);
  const after = parseJsonc(read().slice(1));
  expect(Object.keys(after.projects[project].mcpServers)).toEqual(['off']);

  expect(readFileSync(lab.config, 'utf8').split('\n')).toEqual(expect.arrayContaining(config.split('\n')));
  const holdingKey = () =>
    readdirSync(lab.dir, { recursive: true })
      .map((name) => join(lab.dir, name))
      .filter((path) => statSync(path).isFile() && readFileSync(path, 'utf8').includes(KEY));
  expect(holdingKey().filter((path) => !path.startsWith(lab.env.INTERLOCK_HOME))).toEqual([]);

  const [operator, client] = [await lab.operator(), await clientFrom(lab, after.mcpServers.interlock, elsewhere)];
  for (const [server, folder] of Object.entries({ files: elsewhere, work: project })) {
    const answer = await client.callTool({ name: `${server}__list_allowed_directories` });
    expect(textOf(answer)).toBe(`Allowed directories:\n${folder}`);
  }
  // The guards read a relative path from where this client's copy runs.
  const reading = { name: 'files__read_text_file', arguments: { path: '../../home/variables.json' } };
  expect(textOf(await client.callTool(reading))).toMatch(/^guard_denied.*own/);
  const check = ['check', '--call', reading.name, '--args', '{"path": "home/variables.json"}'];
  expect((await lab.cli(...check)).stdout).toContain('guard.own_files');
  const refusal = textOf(await client.callTool({ name: 'own__any' }));
  expect(JSON.parse(readFileSync(join(project, 'told'), 'utf8'))).toEqual([`${lab.dir}/notes`, '--api-key', KEY]);
  expect(JSON.stringify([terminal.screen, readFileSync(lab.config, 'utf8'), operator.state, refusal])).not.toContain(
    KEY,
  );

  expect((await lab.cli('connect', 'claude-code', '--undo')).code).toBe(0);
  expect([read(), readFileSync(lab.config, 'utf8'), savedIn(lab)]).toEqual([text, config, {}]);
  expect(holdingKey().filter((path) => path.startsWith(lab.env.INTERLOCK_HOME))).toEqual([]);
  expect((await lab.cli('connect', 'cursor', '--undo')).code).toBe(0);
  expect(existsSync(join(lab.dir, '.cursor', 'mcp.json'))).toBe(false);
});

test("a project's file keeps its comments, and undo keeps what was edited since", async () => {
  const { lab } = await homeWith('vscode');
  mkdirSync(join(lab.dir, 'app', '.vscode'), { recursive: true });
  const file = lab.write(
    'app/.vscode/mcp.json',
    `{
  "servers": {
    "first": { "command": "a", "envFile": ".env" }, // after first
    "arm": { "command": "b", "args": ["\${workspaceFolder}/b", "\${input:key}"], "env": { "TOKEN": "old token" } },
    // before kept
    "kept": { "command": "c", "dev": {} /* inside kept */ }, // after kept
    "tuned": { "type": "sse", "url": "https://mcp.invalid/sse?api_key=${KEY}" }
  }
}`,
  );
  const run = async (...flags) =>
    JSON.parse((await lab.cli('connect', 'vscode', '--file', file, '--json', ...flags)).stdout);
  const edit = (path, from, to) => writeFileSync(path, readFileSync(path, 'utf8').replace(from, to));
  const servers = () => parseYaml(readFileSync(lab.config, 'utf8')).servers;
  const comments =
    /".env" }, \/\/ after first\n {4}\/\/ before kept\n {4}"kept".*inside kept \*\/ }, \/\/ after kept\n/;
  const before = parseJsonc(readFileSync(file, 'utf8')).servers;
  expect((await run('--dry-run')).servers).toMatchObject([{ as: 'arm-2', clashes: true }, { as: 'tuned' }]);
  await run('--import', '--rename', 'arm=mine');
  expect(readFileSync(file, 'utf8')).toMatch(comments);
  expect(parseJsonc(readFileSync(file, 'utf8')).servers.interlock.env.INTERLOCK_MINE_VALUE).toBe(`\${input:key}`);
  expect(servers()).toMatchObject({
    mine: { cmd: ['b', join(lab.dir, 'app/b'), `\${INTERLOCK_MINE_VALUE}`], cwd: join(lab.dir, 'app') },
    tuned: { url: `https://mcp.invalid/sse?api_key=\${INTERLOCK_TUNED_SECRET}` },
  });

  edit(file, '"interlock":', '"later": { "command": "d" }, $&');
  edit(lab.config, /(?<=TUNED_SECRET}\n)/, '    tools: { search: allow } # mine\n');
  edit(join(lab.env.INTERLOCK_HOME, 'variables.json'), 'old token', 'new token');
  expect((await run('--undo')).notes).toEqual([expect.stringContaining('edited "tuned"')]);
  expect(readFileSync(file, 'utf8')).toMatch(comments);
  const arm = { ...before.arm, env: { TOKEN: 'new token' } };
  expect(parseJsonc(readFileSync(file, 'utf8')).servers).toEqual({ ...before, arm, later: { command: 'd' } });
  expect(Object.keys(servers())).toEqual(['arm', 'camera', 'tuned']);
  expect(savedIn(lab)).toEqual({ INTERLOCK_TUNED_SECRET: KEY });
});

test.each([
  ['--token', 'plain words', '*'],
  ['-e', 'GITHUB_PAT=abc', 'GITHUB_PAT=*'],
  ['', '--access-token=abc', '--access-token=*'],
  ['--header', 'Authorization: Bearer abc', 'Authorization: Bearer *'],
  ['--config', '{"apiKey":"abc","a":1}', '{"apiKey":"*","a":1}'],
  ['-c', 'serve --password abc --port 1', 'serve --password * --port 1'],
  ['', 'postgresql://ada:p@ss@db/app', 'postgresql://ada:*@db/app'],
  ['', `https://mcp.invalid/s/${KEY}/mcp?token=abc&a=1`, 'https://mcp.invalid/s/*/mcp?token=*&a=1'],
  ['', KEY, '*'],
  ['--key', './keys/id.pem'],
  ['--no-auth', 'serve'],
  ['--project-ref', KEY],
  ['-y', '@modelcontextprotocol/server-filesystem@2026.8.31'],
  ['--header', `Authorization:\${AUTH}`],
])('the secrets of %s %s are found', (previous, word, wanted = word) => {
  expect(withoutSecrets(word, previous, () => '*')).toBe(wanted);
});

test("the starter's example works when it is uncommented", async () => {
  const lab = new Lab();
  await lab.cli('init');
  const starter = readFileSync(lab.config, 'utf8').replace(/^ {2}# (?=files:| {2})/gm, '  ');
  lab.configure(starter.replace(/npx, -y, "[^"]*"/, `"${process.execPath}", "${FILESYSTEM}"`));
  const answer = await (await lab.client()).call('files__list_allowed_directories');
  expect(textOf(answer)).toContain(join(lab.dir, 'data'));
});
