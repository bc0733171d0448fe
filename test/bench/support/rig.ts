import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { stringify } from 'yaml';
import { statePaths } from '../../../proxy/config/locate.ts';
import { Peer, type Transport } from '../../../proxy/contract/rpc.ts';
import { lineWriter, readLines } from '../../../proxy/transports/lines.ts';

export const CLI = resolve('dist/interlock.cjs');
export const INITIALIZE = {
  protocolVersion: '2025-11-25',
  capabilities: {},
  clientInfo: { name: 'bench', version: '1' },
};

export const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
export const median = (values) => percentile(values, 0.5);

export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** A raw JSON-RPC client on a process of its own. `call` throws at a refusal, so that none is timed as a call. */
export async function rawClient(...argv) {
  const child = spawn(argv[0], argv.slice(1), { stdio: ['pipe', 'pipe', 'inherit'] });
  const output = lineWriter(child.stdin.on('error', () => {}));
  const link: Transport = { send: (message) => output.write(Buffer.from(JSON.stringify(message))), close: output.end };
  readLines(
    child.stdout.on('close', () => link.onclose()),
    { line: (bytes) => link.onmessage(JSON.parse(bytes)) },
  );
  const peer = new Peer(link);
  await peer.request('initialize', INITIALIZE);
  peer.notify('notifications/initialized');
  const { tools } = await peer.request('tools/list');
  return {
    peer,
    tools,
    close: () => peer.close(),
    async call(name, args) {
      const result = await peer.request('tools/call', { name, arguments: args });
      if (result.isError) throw new Error(result.content[0].text);
      return result;
    },
  };
}

/** A folder with a config that turns every control on, in front of an echo server. */
export class Rig {
  dir = realpathSync(mkdtempSync(join(tmpdir(), 'rig-')));
  config = join(this.dir, 'interlock.yaml');
  echo = [process.execPath, resolve('test/fixtures/echo-server.mjs'), join(this.dir, 'document.txt')];
  floor = [process.execPath, resolve('test/fixtures/floor-relay.mjs'), join(this.dir, 'floor.log'), ...this.echo];
  run: string[];

  constructor() {
    process.env.INTERLOCK_HOME = join(this.dir, 'home');
    this.paths = statePaths(this.config);
    writeFileSync(this.echo[2], ordinaryText(11e6));
    this.configure();
    execFileSync(process.execPath, [
      CLI,
      'audit',
      'setup-keys',
      '--out',
      join(this.dir, 'seed'),
      '--config',
      this.config,
    ]);
  }

  configure({ servers = {}, rules = [], ...more } = {}) {
    const tools = { '*': { action: 'allow', arguments: { size: { type: 'number', maximum: 1e8 } } } };
    const config = {
      servers: { echo: { cmd: this.echo, prefix: false, shared: true, tools }, ...servers },
      sensitive_actions: ['transfer', 'delete'],
      rules: [
        { id: 'no-wipe', match: { arg_regex: '(?i)truncate\\s+table' }, action: 'deny' },
        { id: 'hide', match: { direction: 'result', contains: ['door-code='] }, action: 'redact_and_flag' },
        { id: 'no-admin', match: { capability: 'ADMIN' }, action: 'deny' },
        ...rules,
      ],
      constraints: { network: { domains: ['api.example.com'] }, filesystem: { roots: ['/data'] } },
      flow: { sources: ['read'], sinks: ['send*'] },
      ...more,
    };
    writeFileSync(this.config, stringify(config));
    // Only a first config is trusted as it is.
    const accept = existsSync(this.paths.accepted) ? ['--accept', hash('sha256', readFileSync(this.config))] : [];
    this.run = [process.execPath, CLI, 'run', '--config', this.config, ...accept];
  }

  hostPid() {
    return Number(spawnSync('pgrep', ['-f', `headless-host.cjs ${this.config}`]).stdout) || undefined;
  }

  async endHost(signal = 'SIGTERM') {
    const pid = this.hostPid();
    if (pid) process.kill(pid, signal);
    while (pid && this.hostPid() === pid) await delay(20);
  }

  async close() {
    await this.endHost();
    rmSync(this.dir, { recursive: true, force: true });
  }
}

/** Documentation and type declarations of the installed packages. */
function ordinaryText(size) {
  let text = '';
  for (const path of readdirSync('node_modules', { recursive: true })) {
    if (/(README\.md|\.d\.ts)$/.test(path)) text += readFileSync(join('node_modules', path), 'utf8').slice(0, 20_000);
    if (text.length >= size) break;
  }
  return text;
}

const WORDS = 'move the cup to bay 3 and report force 4.5 N at 12:30 joints [0, -90, 90] über 桌子 ok, then wait'.split(
  ' ',
);

/** Small arguments that differ from call to call. */
export const smallPayload = (n) => ({
  text: Array.from({ length: 3 + (n % 17) }, (_, i) => WORDS[(n * 7 + i * 3) % WORDS.length]).join(' ') + n,
});

export const residentMegabytes = (pid) =>
  Math.round(Number(spawnSync('ps', ['-o', 'rss=', '-p', `${pid}`]).stdout) / 1024);

export const many = (length, make) => Array.from({ length }, (_, n) => make(n));

/** Linux counts in hundredths of a second. */
export function cpuSeconds(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) / 100;
}

export const peakMegabytes = (pid) =>
  Math.round(Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024);
