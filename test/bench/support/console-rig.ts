import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { chromium } from '@playwright/test';
import { stringify } from 'yaml';
import { joinHost } from '../../../proxy/client/join.ts';
import { statePaths } from '../../../proxy/config/locate.ts';
import { OperatorClient } from '../../../proxy/contract/operator-client.ts';
import { lock } from '../../../proxy/store/lock.ts';
import { streamTransport } from '../../../proxy/transports/stream.ts';
import { browserPath } from '../../../scripts/browser.mjs';
import { at } from './big-log.ts';
import { CLI, rawClient } from './rig.ts';

export const SOFTWARE = ['--use-angle=swiftshader-webgl', '--enable-unsafe-swiftshader'];
export const NO_WEBGL = ['--disable-3d-apis'];

process.env.INTERLOCK_HOME = at('home');

/** Gives the page `painted(selector)`, the time at which a frame has shown it, and a count of its WebGL buffers. */
const INSTRUMENTS = `
  window.painted = (selector) => new Promise((done, fail) => {
    setTimeout(fail, 30000, new Error(selector + ' never appeared'));
    const look = () => {
      if (!document.querySelector(selector)) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => done(Date.now())));
    };
    const observer = new MutationObserver(look);
    observer.observe(document, { childList: true, subtree: true, attributes: true });
    look();
  });
  window.buffers = 0;
  for (const [name, step] of [['createBuffer', 1], ['deleteBuffer', -1]]) {
    const real = WebGL2RenderingContext.prototype[name];
    WebGL2RenderingContext.prototype[name] = function (buffer) {
      window.buffers += step;
      return real.call(this, buffer);
    };
  }`;

let rigs = 0;

/** A host with its console in a real browser, and a second operator on its socket. */
export async function consoleRig(
  settings,
  { drawing = SOFTWARE, prepare, command = [process.execPath, CLI, 'console'] } = {},
) {
  const config = at(`interlock-${++rigs}.yaml`);
  const configure = (more) => writeFileSync(config, stringify({ ...settings, ...more }));
  configure();
  const paths = statePaths(config);
  prepare?.(paths);
  const browser = await chromium.launch({ executablePath: await browserPath(), args: drawing });
  const page = await browser.newPage({ viewport: { width: 1100, height: 700 }, colorScheme: 'dark' });
  await page.addInitScript(INSTRUMENTS);
  // Chromium goes on starting for a while, which is no part of our start.
  await delay(1500);
  const began = Date.now();
  const host = spawn(command[0], [...command.slice(1), '--browser', '--no-open', '--config', config], {
    // The Connect view reads the clients' files in the home folder.
    env: { ...process.env, HOME: at('home') },
    // npm passes no signal on, so its whole group is ended.
    detached: true,
  });
  const [address] = /http\S+/.exec(await once(host.stdout, 'data'));
  await page.goto(address);
  await page.getByText('At rest').waitFor();
  const startedInMs = Date.now() - began;
  const socket = await joinHost(config, 'operatorSocket');
  const state = {};
  const operator = new OperatorClient(streamTransport(socket, socket), { state: (now) => Object.assign(state, now) });
  await operator.join({ deciding: true, channel: 'terminal' });
  const clients = [];
  return {
    page,
    operator,
    state,
    configure,
    paths,
    startedInMs,
    async client() {
      const client = await rawClient(process.execPath, CLI, 'run', '--config', config);
      clients.push(client);
      // Answers that never come must not end the bench when it closes.
      const ask = (name, args) => client.peer.request('tools/call', { name, arguments: args }).catch(() => {});
      return Object.assign(client, { ask });
    },
    /** From the start of `act` to the end of the frame that shows `selector`. */
    async paint(selector, act) {
      await page.evaluate(`void (window.shown = painted(${JSON.stringify(selector)}))`);
      const began = Date.now();
      await act();
      return (await page.evaluate('window.shown')) - began;
    },
    async close() {
      await browser.close();
      for (const party of [operator, ...clients]) party.close();
      process.kill(-host.pid);
      await until(() => isFree(paths.lock));
    },
  };
}

/** The host that the console started leaves a few seconds after it. */
function isFree(path) {
  try {
    lock(path)();
    return true;
  } catch {
    return false;
  }
}

export async function until(holds) {
  while (!(await holds())) await delay(10);
}
