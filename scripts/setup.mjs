// Brings a checkout up to date for `npm start` and `npm test`: packages, the build, and with --browser a browser.
import { execSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { browserPath } from './browser.mjs';

const SOURCES = ['agent', 'assets', 'cli', 'common', 'electron', 'proxy', 'renderer', 'scripts', 'servers'];
const STAMP = 'dist/.built-from';

const run = (command) => execSync(command, { stdio: ['ignore', 2, 2] });
const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  // No package needs its install script, and so a compiler, but SQLite on Node 20.
  run('npm ci --include=dev --ignore-scripts --loglevel=error');
}
if (
  Number(process.versions.napi) < 10 &&
  !changedAt('node_modules/better-sqlite3-node20/build/Release/better_sqlite3.node')
) {
  console.error('Setting up SQLite for Node 20. This can take a minute.');
  run('npm rebuild better-sqlite3-node20 --loglevel=error');
}

// A folder's own time shows that a file has left it.
const files = SOURCES.flatMap((folder) =>
  ['', ...readdirSync(folder, { recursive: true })].map((path) => join(folder, path)),
);
const newest = String(Math.max(...[...files, 'package.json', 'node_modules/.package-lock.json'].map(changedAt)));
if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== newest) {
  run('npm run --silent build');
  writeFileSync(STAMP, newest);
}

if (process.argv.includes('--browser') && !(await browserPath())) {
  const canUseApt = process.getuid?.() === 0 && !spawnSync('apt-get', ['--version']).error;
  const withApt = 'apt-get update -qq && apt-get install -y -qq chromium-headless-shell';
  run(canUseApt ? withApt : 'npx playwright install chromium');
}
