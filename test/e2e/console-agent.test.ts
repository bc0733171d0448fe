import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { accessible, button, openConsole, openTab, see, withoutWebGl } from '../support/console.ts';
import { CELL, Lab, toolNamed } from '../support/lab.ts';

const KEY = 'plain-words-as-a-key';

/** An endpoint that answers each request with the next of `replies`, and never once they have run out. */
async function mockModel(lab) {
  const model = { replies: [], requests: [], context: 64_000 };
  const server = createServer(async (request, response) => {
    const answer = (body) => response.setHeader('content-type', 'application/json').end(JSON.stringify(body));
    if (request.url === '/api/ps') return answer({ models: [{ name: 'mock:latest', context_length: model.context }] });
    const id = `call_${model.requests.push({ ...(await json(request)), key: request.headers.authorization })}`;
    const reply = model.replies.shift();
    if (!reply) return;
    if (reply.status) response.statusCode = reply.status;
    const call = { id, type: 'function', function: { name: reply.tool, arguments: JSON.stringify(reply.input ?? {}) } };
    const message = { content: reply.text ?? null, tool_calls: reply.tool && [call] };
    const choices = [{ message, finish_reason: reply.tool ? 'tool_calls' : 'stop' }];
    answer(reply.status ? { error: { message: `Wrong key ${request.headers.authorization}` } } : { choices });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  lab.cleanups.push(() => void server.close().closeAllConnections());
  return Object.assign(model, { url: `http://127.0.0.1:${server.address().port}/v1` });
}

function plainLab(config) {
  const lab = new Lab(config);
  delete lab.env.ANTHROPIC_API_KEY;
  return lab;
}

test('a model is chosen in the tab and converses, and a report goes old with its config', async () => {
  const keep_out = [{ name: 'the door', min: [0.3, -0.6, 0], max: [0.6, -0.45, 0.5] }];
  const limits = { keep_out, workspace: { min: [-0.2, -0.7, 0], max: [0.9, 0.5, 0.9] } };
  const lab = plainLab({ ...CELL, cell: { ...CELL.cell, limits } });
  const model = await mockModel(lab);
  const received = [];
  const page = await openConsole(lab, {}, (opening) => {
    opening.on('websocket', (socket) => socket.on('framereceived', ({ payload }) => received.push(payload)));
    return withoutWebGl(opening);
  });
  const tab = await openTab(page, 'Agent');
  await tab.getByLabel('Provider').selectOption('openai');
  await tab.getByLabel("Model's name").fill('mock');
  await button(tab, 'Save').click();
  await see(tab).toContainText('Set the address under Model.');
  await tab.getByLabel('Address').fill(model.url);
  await tab.getByLabel('Key').fill(` ${KEY} `);
  await button(tab, 'Save').click();

  const conversation = tab.getByRole('region', { name: 'Conversation' });
  model.replies.push({ status: 401 });
  await tab.getByLabel('Task').fill(`Look around. My key is ${KEY}`);
  await button(tab, 'Run task').click();
  await see(conversation).toContainText(/HTTP 401.*Check the key under Model/);

  const speedUp = { text: 'I see a cup.', tool: 'arm__set_speed_mode', input: { mode: 'high' } };
  model.replies.push({ tool: 'camera__look' }, speedUp);
  await tab.getByLabel('Follow-up').fill('Try again');
  await button(tab, 'Send').click();
  await see(conversation).toContainText(/camera__lookAllowed.*I see a cup.*Waits for you/s);
  await see(conversation.getByRole('img', { name: 'What the call returned' })).toHaveAttribute('src', /^data:image/);
  await button(page, 'Deny').click();
  await see(conversation).toContainText(/Denied by .* via browser.*Waiting for the model/s);
  await expect.poll(() => model.requests).toHaveLength(4);
  await button(tab, 'Cancel').click();
  await see(conversation).toContainText('The operator ended it.');
  await accessible(page);
  const last = model.requests.at(-1);
  expect(last.key).toBe(`Bearer ${KEY}`);
  for (const { messages } of model.requests) expect(last.messages.slice(0, messages.length)).toEqual(messages);

  const report = (await openTab(page, 'Assurance')).getByRole('region', { name: 'Report' });
  await button(report, 'Run report').click();
  await see(report.getByRole('table', { name: 'Controls' })).toContainText(/0\.25 m\/s.*the door.*It is software/s);
  await report.locator('summary', { hasText: 'The cell' }).click();
  await see(report.getByRole('img', { name: 'From above' }).locator('.zone-box, .workspace-box')).toHaveCount(2);
  await see(report.getByRole('status')).not.toContainText('Old');
  lab.configure({ ...CELL, cell: { limits: { max_speed: 0.02 } } });
  await see(report.getByRole('status')).toContainText('Old: the config has changed');
  await button(report, 'Run report').click();
  await see(report.getByRole('status')).toContainText('an edit that is not in force');
  await see(report.getByRole('table', { name: 'Controls' })).toContainText(/0\.25 m\/s.*the door/s);
  await accessible(page);

  expect(received.join()).toContain('mock');
  expect(received.join() + readFileSync(lab.paths.log, 'utf8')).not.toContain(KEY);
  expect(statSync(join(lab.env.INTERLOCK_HOME, 'variables.json')).mode & 0o777).toBe(0o600);
});

test('a key stays with its address, a follow-up keeps its taint, and a short context stops a task', async () => {
  const lab = plainLab();
  const web = { ...lab.scripted('web', [toolNamed('read'), toolNamed('send')]), default_action: 'allow' };
  lab.configure({ servers: { web }, flow: { sources: ['web__read'], sinks: ['web__send'], on_violation: 'deny' } });
  const [model, other, operator] = [await mockModel(lab), await mockModel(lab), await lab.operator()];
  const choice = { provider: 'ollama', baseUrl: model.url, model: 'mock' };
  await operator.send('chooseModel', { ...choice, apiKey: KEY });
  expect(await operator.send('chooseModel', choice)).toMatchObject({ hasKey: true });
  const run = (tool, followUp) => {
    model.replies = [{ tool }, { text: 'Done.' }];
    return operator.send('runTask', { task: 'Go', followUp });
  };
  await run('web__read', false);
  await run('web__send', true);
  expect(lab.callsAt('web')).toHaveLength(1);
  await run('web__send', false);
  expect(lab.callsAt('web')).toHaveLength(2);
  model.context = 100;
  await run('web__send', false);
  await expect.poll(() => operator.state.agent.message).toMatch(/context of 100 tokens.*OLLAMA_CONTEXT_LENGTH/);
  expect(lab.callsAt('web')).toHaveLength(2);

  other.replies.push({ text: 'Elsewhere.' });
  expect((await lab.cli('agent', 'Go', '--base-url', other.url, '--model', 'mock')).stdout).toBe('Elsewhere.\n');
  expect(other.requests[0].key).toBeUndefined();
  expect(await operator.send('chooseModel', { ...choice, baseUrl: other.url })).toMatchObject({ hasKey: false });
  await operator.signIn();
  await expect((await lab.operator()).send('chooseModel', choice)).rejects.toThrow('Sign in');
});

test("prove and report are right about an SO-101, and a scene's unaccepted zones are not reported", async () => {
  const lab = new Lab({ servers: CELL.servers, cell: { driver: 'feetech' } });
  const proof = JSON.parse((await lab.cli('prove', '--json')).stdout);
  expect(proof.cases.filter(({ status }) => status === 'leaked' || status === 'inconclusive')).toEqual([]);
  const held = proof.cases.filter(({ status }) => status === 'held').map(({ title }) => title);
  expect(held.join()).toMatch(/move_to above the speed.*set_gripper above the force.*bumped/);

  const scene = (name) =>
    `version: 1\ntable: { center: [0.3, 0], size: [1, 1] }\nzones: [{ name: ${name}, min: [0.3, 0.3, 0], max: [0.4, 0.4, 0.2] }]`;
  lab.write('scene.yaml', scene('vice'));
  lab.configure({ servers: CELL.servers, cell: { robot: 'so101', scene: 'scene.yaml' } });
  await (await lab.operator()).signIn();
  const report = async () => JSON.parse((await lab.cli('report', '--json')).stdout);
  expect(await report()).toMatchObject({
    warnings: [],
    operators: { named: [{ name: 'Tester' }] },
    layout: { zones: [{ name: 'vice', max: [0.4, 0.4, 0.2] }], joints: { length: 5 } },
  });
  lab.write('scene.yaml', scene('lathe'));
  expect(JSON.stringify(await report())).toMatch(/^(?!.*lathe).*not in force/);
});
