import { execFile, spawn } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { joinHost } from '../../proxy/client/join.ts';
import { sendStop } from '../../proxy/client/stop.ts';
import { statePaths } from '../../proxy/config/locate.ts';
import { OperatorClient } from '../../proxy/contract/operator-client.ts';
import { streamTransport } from '../../proxy/transports/stream.ts';
import { announced } from './announced.ts';

export { announced };

export const CLI = resolve('dist/interlock.cjs');

/** The simulated cell, running faster than the clock. */
export const CELL = {
  servers: { arm: { builtin: 'arm' }, camera: { builtin: 'camera' } },
  cell: { sim: { time_scale: 10 } },
};

const OPERATOR = { name: 'Tester', passphrase: 'a test passphrase' };

export const toolNamed = (name, more = {}) => ({
  name,
  description: `The ${name} tool.`,
  inputSchema: { type: 'object' },
  ...more,
});

export const textOf = (result) => result.content[0].text;

const jsonLines = (path) =>
  existsSync(path)
    ? readFileSync(path, 'utf8')
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line))
    : [];

/** A user's machine for one test: a folder, a config, and the real built program. It cleans up after itself. */
export class Lab {
  dir = realpathSync(mkdtempSync(join(tmpdir(), 'lab-')));
  config = join(this.dir, 'interlock.yaml');
  env = { ...process.env, INTERLOCK_HOME: join(this.dir, 'home') };
  program = CLI;
  cleanups = [];

  /** Two labs with one `home` are two configs of one user. */
  constructor(config?, home = this.env.INTERLOCK_HOME) {
    this.env.INTERLOCK_HOME = home;
    process.env.INTERLOCK_HOME = this.env.INTERLOCK_HOME;
    this.paths = statePaths(this.config);
    if (config) this.configure(config);
    onTestFinished(async () => {
      for (const cleanup of this.cleanups.reverse()) await cleanup();
      await this.endHost();
      rmSync(this.dir, { recursive: true, force: true, maxRetries: 3 });
    });
  }

  configure(config) {
    this.write('interlock.yaml', typeof config === 'string' ? config : stringify(config));
  }

  write(name, text) {
    const path = join(this.dir, name);
    writeFileSync(`${path}.new`, text);
    renameSync(`${path}.new`, path);
    return path;
  }

  /** A config entry for a scripted server with these tools. Calling it again changes the tools. */
  scripted(name, tools, ...flags) {
    const file = this.write(`${name}.json`, JSON.stringify(tools));
    return { cmd: [process.execPath, resolve('test/fixtures/scripted-server.mjs'), file, ...flags] };
  }

  callsAt(name) {
    return jsonLines(join(this.dir, `${name}.json.calls`));
  }

  records() {
    return jsonLines(this.paths.log);
  }

  stop() {
    return sendStop(this.paths, 'the test');
  }

  /** Runs a command to its end. */
  cli(...args) {
    return new Promise((done) => {
      const child = execFile(
        process.execPath,
        [this.program, ...args],
        { cwd: this.dir, env: this.env, maxBuffer: 1 << 26 },
        (error, stdout, stderr) => done({ code: error?.code ?? 0, stdout, stderr }),
      );
      child.stdin.end();
    });
  }

  /** Starts a command that keeps running. */
  start(...args) {
    const child = spawn(process.execPath, [this.program, ...args], { cwd: this.dir, env: this.env });
    this.cleanups.push(() => child.kill());
    return child;
  }

  /** Runs a command on a real pty. `screen` is all that it has printed. */
  terminal(...args) {
    const onPty = 'import pty, sys, os; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))';
    const child = spawn('python3', ['-c', onPty, process.execPath, this.program, ...args], {
      cwd: this.dir,
      env: this.env,
    });
    this.cleanups.push(() => child.kill());
    const terminal = {
      screen: '',
      type: (line) => child.stdin.write(`${line}\r`),
      shows: (text) => expect.poll(() => terminal.screen).toContain(text),
      exited: new Promise((done) => child.on('exit', done)),
    };
    child.stdout.on('data', (chunk) => {
      terminal.screen += chunk;
    });
    return terminal;
  }

  /** Starts the HTTP gateway, and returns its address. */
  gateway(...flags) {
    return announced(this.start('run', '--http', '--port', '0', ...flags), /^MCP: (.*)/);
  }

  /** A real MCP client on `interlock run`. `call` is short for `callTool`. */
  async client({ name = 'test client', flags = [], capabilities = {}, env = {}, prepare } = {}) {
    const client = new Client({ name, version: '1' }, { capabilities });
    this.cleanups.push(() => client.close());
    prepare?.(client);
    const args = [this.program, 'run', ...flags];
    await client.connect(
      new StdioClientTransport({
        command: process.execPath,
        args,
        cwd: this.dir,
        env: { ...this.env, ...env },
        maxBufferSize: 1 << 27,
      }),
    );
    return Object.assign(client, {
      call: (tool, args = {}, options?) => client.callTool({ name: tool, arguments: args }, undefined, options),
    });
  }

  /** An operator on the host's own socket, with the mirrored `state` and the newest `telemetry`. */
  async operator({ deciding = true } = {}) {
    const socket = await joinHost(this.config, 'operatorSocket');
    const operator = {
      send: (command, params = {}) => channel.send(command, params),
      close: () => channel.close(),
      /** A real arm's moves need a named operator. */
      signIn: () => operator.send(operator.state.operators.required ? 'signIn' : 'addOperator', OPERATOR),
      async acceptEdit() {
        await expect.poll(() => operator.state.config.edit).toBeDefined();
        await operator.send('acceptConfig', operator.state.config.edit);
      },
      async nextCard() {
        await expect.poll(() => operator.state.approvals.length).toBeGreaterThan(0);
        return operator.state.approvals[0];
      },
      async approveNext() {
        const { id, digest } = await operator.nextCard();
        await operator.send('approve', { id, digest });
        await expect.poll(() => operator.state.approvals.map((card) => card.id)).not.toContain(id);
      },
    };
    const channel = new OperatorClient(streamTransport(socket, socket), {
      state: (state) => Object.assign(operator, { state }),
      telemetry: (telemetry) => Object.assign(operator, { telemetry }),
    });
    this.cleanups.push(operator.close);
    await channel.join({ deciding, channel: 'terminal' });
    return operator;
  }

  /** Ends the headless host of each config in the lab, and waits until they have gone. */
  async endHost(signal = 'SIGTERM') {
    const output = (command, ...args) =>
      new Promise((done) => execFile(command, args, (_, stdout) => done(stdout.trim())));
    const pids = (await output('pgrep', '-f', `headless-host.cjs ${this.dir}/`)).split('\n').filter(Boolean);
    if (!pids.length) return;
    await output('kill', `-${signal.replace('SIG', '')}`, ...pids);
    // A dying process loses its name before its last thread has closed its sockets.
    const isAlive = async () => /^[^Z]|l/m.test(await output('ps', '-o', 'stat=', '-p', pids.join()));
    for (let tries = 0; tries < 400 && (await isAlive()); tries++) await new Promise((done) => setTimeout(done, 25));
  }
}
