import { execFile, fork } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { extractAll, statFile } from '@electron/asar';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { announced, CELL, Lab } from '../support/lab.ts';

const run = promisify(execFile);
const SQLITE_FOR_NODE_20 = resolve('node_modules/better-sqlite3-node20');
const onNode20 = Number(process.versions.napi) < 10;

/** The demo, a picture, OpenCV, the console's page and the timeline, from the program at `cli` alone. */
async function expectWorking(lab, cli) {
  lab.configure({ ...CELL, servers: { ...CELL.servers, arm: { builtin: 'arm', tools: { '*': 'allow' } } } });
  lab.program = cli;
  const address = await announced(lab.start('console', '--browser', '--no-open'), /^Console: (.*)/);
  expect(await (await fetch(address)).text()).toContain('<title>Interlock</title>');
  const demo = await lab.cli('agent', '--demo');
  expect(demo.stdout + demo.stderr).toContain('The red cup is in the tray.');
  const client = await lab.client();
  const { frame_id } = (await client.call('camera__capture_frame_ref')).structuredContent;
  expect((await client.call('camera__get_frame', { frame_id })).content[1].mimeType).toBe('image/jpeg');
  const operator = await lab.operator();
  expect((await operator.send('cell', { command: 'marker', camera: 'main' })).rows[2]).toMatch(/^\.\.#{8}\.{8}/);
  expect((await operator.send('verify')).status).toBe('intact');
}

/** Offers the SQLite that is compiled here as a download, which saves each install a minute. */
async function prebuiltSqlite(lab) {
  if (!onNode20) return {};
  const { version } = JSON.parse(readFileSync(join(SQLITE_FOR_NODE_20, 'package.json'), 'utf8'));
  const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`;
  await run('tar', ['-czf', join(lab.dir, name), 'build/Release/better_sqlite3.node'], { cwd: SQLITE_FOR_NODE_20 });
  return { npm_config_better_sqlite3_local_prebuilds: lab.dir };
}

test('packed from a clean checkout and installed, it runs the demo', async () => {
  const lab = new Lab();
  const env = {
    ...process.env,
    NODE_ENV: undefined,
    NODE_EXTRA_CA_CERTS: process.env.REGISTRY_CA_CERTS,
    npm_config_prefer_offline: 'true',
    ...(await prebuiltSqlite(lab)),
  };
  // npm does the same with a git URL, but would spend a minute on installing the build's tools again.
  const clone = join(lab.dir, 'clone');
  await run('git', ['clone', '--quiet', '.', clone]);
  symlinkSync(resolve('node_modules'), join(clone, 'node_modules'));
  const tarball = (await run('npm', ['pack', '--silent'], { cwd: clone, env })).stdout.trim();
  lab.write('package.json', '{}');
  await run('npm', ['install', join(clone, tarball)], { cwd: lab.dir, env });
  await expectWorking(lab, join(lab.dir, 'node_modules/.bin/interlock'));
}, 300_000);

const FPM = `
const { readFileSync, writeFileSync } = require('node:fs');
const args = process.argv.slice(2);
const after = (flag) => args[args.indexOf(flag) + 1];
const [from, to] = args.find((arg) => arg.endsWith('.desktop')).split('=');
const given = { [to]: readFileSync(from, 'utf8'), '--after-install': readFileSync(after('--after-install'), 'utf8') };
writeFileSync(__filename + '.json', JSON.stringify(given));
writeFileSync(after('--package'), '');`;

test('the packaged app holds its workers, WASM, native modules, assets and launcher', async ({ skip }) => {
  skip(process.platform !== 'linux', 'it checks the Linux layout');
  const lab = new Lab();
  // Stands in for Electron, and says how the launcher called it. Fuses need the real binary.
  const electronDist = join(lab.dir, 'electron');
  mkdirSync(join(electronDist, 'resources'), { recursive: true });
  writeFileSync(join(electronDist, 'electron'), '#!/bin/sh\necho "$ELECTRON_RUN_AS_NODE $*"', { mode: 0o755 });
  const { electronFuses: _fuses, ...config } = parse(readFileSync('electron-builder.yml', 'utf8'));
  const configPath = lab.write(
    'builder.json',
    JSON.stringify({ ...config, electronDist, directories: { output: lab.dir } }),
  );
  // Stands in for fpm, which electron-builder would download, and keeps what it is given to pack.
  const fpm = join(lab.dir, 'fpm');
  writeFileSync(fpm, `#!${process.execPath}\n${FPM}`, { mode: 0o755 });
  await run(resolve('node_modules/.bin/electron-builder'), ['--linux', 'deb', '--x64', '--config', configPath], {
    env: { ...process.env, CUSTOM_FPM_PATH: fpm },
  });
  const deb = JSON.parse(readFileSync(`${fpm}.json`, 'utf8'));
  expect(deb['/usr/share/applications/dev.interlock.console.desktop']).toMatch(/Exec=.opt.Interlock.interlock-console/);
  expect(deb['--after-install']).toContain('/opt/Interlock/resources/apparmor-profile');
  expect(readFileSync(join(lab.dir, 'linux-unpacked/resources/apparmor-profile'), 'utf8')).toMatch(
    /"\/opt\/Interlock\/interlock-console".*userns/s,
  );

  const resources = join(lab.dir, 'linux-unpacked/resources');
  const archive = join(resources, 'app.asar');
  expect((await run(join(resources, 'bin/interlock'), ['stop'])).stdout).toBe(`1 ${archive}/dist/interlock.cjs stop\n`);
  expect(statFile(archive, 'node_modules/better-sqlite3/prebuilds/linux-x64.node').unpacked).toBe(true);

  const app = join(lab.dir, 'app');
  extractAll(archive, app);
  for (const file of ['electron-main.cjs', 'preload.cjs', 'icons/tray.png'])
    expect(existsSync(join(app, 'dist', file))).toBe(true);
  expect(existsSync(join(app, 'node_modules/sharp'))).toBe(false);
  const binding = 'node_modules/@serialport/bindings-cpp/prebuilds/linux-x64/@serialport+bindings-cpp.glibc.node';
  expect(statFile(archive, binding).unpacked).toBe(true);
  const loads =
    "require('./dist/feetech-process.cjs'); require('serialport'); console.log(Object.keys(require.cache).join()); process.exit()";
  const child = fork(lab.write('app/loads.cjs', loads), { stdio: 'pipe', execArgv: [] });
  expect(await text(child.stdout)).toContain(join(app, binding));
  // Electron takes the newer SQLite, so the app leaves this one out.
  if (onNode20)
    cpSync(join(SQLITE_FOR_NODE_20), join(app, 'node_modules/better-sqlite3-node20'), {
      recursive: true,
      filter: (path) => !/\/(deps|obj[^/]*)$/.test(path),
    });
  await expectWorking(lab, join(app, 'dist/interlock.cjs'));
}, 200_000);

test('a library whose code is bundled, and whose binary is installed, is installed at that very version', () => {
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(Object.entries(dependencies).filter(([, version]) => !/^[\d.]+(-[\w.]+)?$/.test(version))).toEqual([]);
});
