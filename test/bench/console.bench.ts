// Times cards and views until a real browser has painted them, and weighs the page through a compressed working day.
// The arguments choose among start, cards, tasks, views and day. RECORDS sizes the larger log, and SHOTS=FOLDER saves screenshots.

import { renameSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { sendStop } from '../../proxy/client/stop.ts';
import { TABS } from '../../renderer/shell/open-tab.ts';
import { at, bigLog } from './support/big-log.ts';
import { consoleRig, NO_WEBGL, SOFTWARE, until } from './support/console-rig.ts';
import { many, median, percentile } from './support/rig.ts';

const DRAWINGS = Object.entries({ 'drawn in software': SOFTWARE, 'no WebGL': NO_WEBGL });
const ARM = { arm: { builtin: 'arm' } };
const CELL = { ...ARM, camera: { builtin: 'camera' } };
const [POSE, MOVE] = ['arm__get_current_pose', 'arm__move_to_cartesian_pose'];
const SCOPE = { speed: 0.01, region: { min: [0.3, -0.1, 0.2], max: [0.6, 0.3, 0.5] }, gripper: false };

/** Deny is ignored for half a second after another answer. */
const SETTLE_MS = 600;

const targetOf = (n) => ({ position: [0.4 + 0.01 * (n % 10), -0.2 + 0.03 * (n % 10), 0.25] });
const press = (page, name) => page.getByRole('button', { name, exact: true }).first().dispatchEvent('click');
const openTab = (page, name) =>
  page.evaluate(
    `[...document.querySelectorAll('[role=tab]')].find((tab) => tab.textContent.startsWith('${name}')).click()`,
  );

async function cards() {
  for (const [name, drawing] of DRAWINGS) {
    const { page, paint, ...rig } = await consoleRig({ servers: ARM }, { drawing });
    const client = await rig.client();
    const took = [];
    for (let round = 0; round < 10; round++) {
      await delay(SETTLE_MS);
      await client.call(POSE, {});
      took.push(await paint('.card', () => void client.ask(MOVE, targetOf(round))));
      await page.keyboard.press('Alt+Shift+D');
      await page.getByText('Nothing is waiting').waitFor();
    }
    console.log(
      `A move's card on screen, planning included (${name}): median ${median(took)} ms, worst ${percentile(took, 1)} ms, first ${took[0]} ms (target 100)`,
    );
    await rig.close();
  }
}

/** From typing the command, with the browser already open. */
async function start() {
  for (const [name, drawing] of DRAWINGS) {
    const took = [];
    for (let round = 0; round < 5; round++) {
      const command = ['npm', 'start', '--silent', '--'];
      const { startedInMs, close } = await consoleRig({ servers: CELL }, { command, drawing });
      took.push(startedInMs);
      await close();
    }
    console.log(`From npm start until the arm is shown at rest (${name}): median ${median(took)} ms (target 2000)`);
  }
}

/** A noisy camera is sensed, as a real one is. */
async function tasks() {
  for (const [name, drawing] of DRAWINGS) await task(name, drawing);
}

async function task(name, drawing) {
  const camera = { noise: true, pose: { position: [1.25, 0, 0.75], rpy: [-132, 0, 90] } };
  const { page, paint, ...rig } = await consoleRig({ servers: CELL, cell: { camera } }, { drawing });
  const client = await rig.client();
  const took = [];
  for (let round = 0; round < 10; round++) {
    const { objects } = JSON.parse((await client.call('camera__look', {})).content.find(({ text }) => text).text);
    const idOf = (kind) => objects.find(({ label }) => label.endsWith(kind)).id;
    const steps = [
      { tool: 'pick', arguments: { object: idOf('cup') } },
      { tool: 'place', arguments: { on: idOf('tray') } },
    ];
    await delay(SETTLE_MS);
    await client.call(POSE, {});
    took.push(await paint('.card', () => void client.ask('arm__run_sequence', { steps })));
    await page.keyboard.press('Alt+Shift+D');
    await page.getByText('Nothing is waiting').waitFor();
  }
  console.log(
    `A pick and place's card on screen, sensing included (${name}): median ${median(took)} ms, worst ${percentile(took, 1)} ms, first ${took[0]} ms (target 150)`,
  );
  await rig.close();
}

/** Each server has twenty tools, which change with its file. */
function crowd(scale) {
  const offer = (unit) => {
    const description = `Reads a sensor, in ${unit}. ${'It takes a moment, and changes nothing. '.repeat(5)}`;
    const inputSchema = { type: 'object', properties: { channel: { type: 'integer' }, text: { type: 'string' } } };
    writeFileSync(at('tools.new'), JSON.stringify(many(20, (n) => ({ name: `read_${n}`, description, inputSchema }))));
    renameSync(at('tools.new'), at('tools.json'));
  };
  offer('volts');
  const cmd = [process.execPath, resolve('test/fixtures/scripted-server.mjs'), at('tools.json')];
  const outside = many(5 * scale, (n) => [`lab${n}`, { cmd: [...cmd], shared: true, tools: { '*': 'gate' } }]);
  const rules = many(50 * scale, (n) => ({ id: `rule-${n}`, match: { contains: `secret-${n}` }, action: 'deny' }));
  return { offer, settings: { servers: { ...ARM, ...Object.fromEntries(outside) }, rules } };
}

async function viewsAt(scale, records, drawing) {
  const big = await bigLog(records);
  const { offer, settings } = crowd(scale);
  const prepare = (paths) => {
    big.placeAt(paths);
    big.indexAt(paths);
  };
  const { page, paint, operator, state, ...rig } = await consoleRig(settings, { prepare, drawing });
  const clients = [];
  for (let n = 0; n < scale; n++) clients.push(await rig.client());
  await until(() => state.verification?.status === 'intact' && state.timeline.verifying === undefined);
  const took = {};
  const time = async (name, selector, act) => {
    await delay(300);
    took[name] = await paint(selector, act);
    if (!process.env.SHOTS) return;
    await delay(600);
    await page.screenshot({ path: join(process.env.SHOTS, `${scale}x ${name}.png`) });
  };
  const tab = (name, selector) => time(name, selector, () => openTab(page, name.split(',')[0]));

  const began = Date.now();
  await page.reload({ waitUntil: 'commit' });
  took['The whole page, until the timeline'] = (await page.evaluate("painted('.rows tbody tr')")) - began;
  await page.getByText('At rest').waitFor();
  await until(() => state.timeline.verifying === undefined);
  await tab('Tools', '.tool');
  await tab('Grants', '.grant-form');
  await tab('Teach', '.teach');
  await tab('Layout', '.layout');
  await tab('Limits', '.limits');
  await tab('Agent', '.agent');
  await tab('Connect', '.connect');
  await tab('Config', '.diff');
  await tab('Assurance', '.assurance');
  await tab('Audit', '.rows tbody tr');
  await time("A row's details", '.audit-detail', () => page.locator('.rows tbody tr').first().dispatchEvent('click'));
  await time('A search', '.rows .empty', () => page.getByLabel('Search the log').fill('ada refu'));

  const text = 'A line of a long document, with some words in it.\n'.repeat(2000 * scale);
  await time('A card with 100 KB or 1 MB of text', '.card', () => void clients[0].ask('lab0__read_0', { text }));
  await operator.send('deny', { id: state.approvals[0].id });

  for (const { id } of state.clients) await operator.send('grant', { client: id, minutes: 60, scope: SCOPE });
  for (const client of clients) {
    await client.call(POSE, {});
    for (let n = 0; n < 7; n++) void client.ask(MOVE, targetOf(n));
  }
  await until(() => state.approvals.length === 7 * scale);
  await page.locator('.scrubber [aria-label=Play]').waitFor();
  const last = `.waiting-card:nth-child(${7 * scale})`;
  await time('One more in a full queue', last, () => void clients[0].ask('lab0__read_0', { channel: 1 }));
  await time('Reviewing another', '.card .chips', () => page.locator(`${last} button`).last().dispatchEvent('click'));
  await sendStop(rig.paths, 'bench');
  await until(() => state.approvals.length === 0);
  await operator.send('reset', {});

  rig.configure({ rules: settings.rules.map((rule, n) => (n % 10 ? rule : { ...rule, action: 'gate' })) });
  offer('amperes');
  await until(() => state.config.edit && state.pins.filter(({ change }) => change).length === 100 * scale);
  await tab('Tools, all changed', '.review');
  await tab('Config, with an edit', '[aria-label=Config] .review');
  await rig.close();
  return took;
}

async function views() {
  const records = Number(process.env.RECORDS ?? 1_000_000);
  for (const [how, drawing] of DRAWINGS) {
    const [usual, tenfold] = [await viewsAt(1, records / 10, drawing), await viewsAt(10, records, drawing)];
    console.log(
      `Painted (${how}), at the usual size and with 50 servers, 1,000 tools, 500 rules, 10 grants, 71 requests and ${records} records:`,
    );
    for (const name in usual) console.log(`  ${name}: ${usual[name]} ms, ${tenfold[name]} ms`);
  }
}

/** Eight hours with a move every two minutes and a read every three seconds, and a look around every half hour. */
async function day() {
  const { page, operator, state, ...rig } = await consoleRig({ servers: CELL, cell: { sim: { time_scale: 50 } } });
  const client = await rig.client();
  const devtools = await page.context().newCDPSession(page);
  for (let move = 1; move <= 240; move++) {
    await Promise.all(many(40, () => client.call(POSE, {})));
    if (move % 5 === 0) await client.call('camera__capture_frame_ref', {});
    const answer = client.ask(MOVE, targetOf(move));
    await page.evaluate("painted('.card').then(() => painted('.tag.gap'))");
    await until(() => state.approvals.length > 0);
    const [{ id, digest }] = state.approvals;
    await operator.send(move % 4 ? 'approve' : 'deny', { id, digest });
    await answer;
    await until(async () => !(await client.call(POSE, {})).structuredContent.moving);
    await page.evaluate("painted('.queue .empty')");
    if (move % 15 === 0) await lookAround(page, operator, state);
    if (move % 60 > 0) continue;
    await delay(1000);
    await devtools.send('HeapProfiler.collectGarbage');
    const { usedSize } = await devtools.send('Runtime.getHeapUsage');
    const { nodes, jsEventListeners } = await devtools.send('Memory.getDOMCounters');
    console.log(
      `After ${move / 30} hours' events: heap ${(usedSize / 1e6).toFixed(1)} MB, ${nodes} nodes, ${jsEventListeners} listeners, ${await page.evaluate('buffers')} WebGL buffers (target: flat)`,
    );
  }
  await rig.close();
}

async function lookAround(page, operator, state) {
  await operator.send('grant', { client: state.clients[0].id, minutes: 5, scope: SCOPE });
  for (const name of [...TABS, 'Audit']) await openTab(page, name);
  await press(page, 'Revoke');
  await press(page, 'Gated');
  await page.getByRole('row').filter({ hasText: 'Succeeded' }).first().dispatchEvent('click');
  await press(page, 'Back to live');
  await press(page, 'All');
}

const sections = { start, cards, tasks, views, day };
const asked = process.argv.slice(2);
for (const name of asked.length ? asked : Object.keys(sections)) await sections[name]();
