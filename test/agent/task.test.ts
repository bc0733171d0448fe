import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { choiceIn, endpointOf } from '../../common/agent.ts';
import { CELL, Lab } from '../support/lab.ts';

const FORMATS = {
  openai: {
    lastResult: ({ messages }) => messages.findLast(({ role }) => role === 'tool')?.content,
    reply: (id, { text, tool, input }) => ({
      choices: [
        {
          finish_reason: tool ? 'tool_calls' : 'stop',
          message: {
            role: 'assistant',
            content: text ?? null,
            tool_calls: tool && [{ id, type: 'function', function: { name: tool, arguments: JSON.stringify(input) } }],
          },
        },
      ],
    }),
  },
  anthropic: {
    lastResult: ({ messages }) => messages.at(-1).content.find(({ type }) => type === 'tool_result')?.content,
    reply: (id, { text, tool, input }) => ({
      type: 'message',
      stop_reason: tool ? 'tool_use' : 'end_turn',
      content: [tool ? { type: 'tool_use', id, name: tool, input } : { type: 'text', text }],
      usage: { input_tokens: 1, output_tokens: 1 },
    }),
  },
};

/** Runs the agent against a model on loopback that says what `script` yields, and hands it each result. */
async function runScripted(lab, provider, script, ...flags) {
  const { lastResult, reply } = FORMATS[provider];
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push(await json(request));
    const { value } = await script
      .next(lastResult(requests.at(-1)))
      .catch((error) => ({ value: { text: error.message } }));
    if (value.status) return void response.writeHead(value.status).end();
    response.setHeader('content-type', 'application/json').end(JSON.stringify(reply(`call_${requests.length}`, value)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  lab.cleanups.push(() => void server.close());
  lab.env.INTERLOCK_API_KEY = 'scripted';
  const endpoint = [
    '--provider',
    provider,
    '--base-url',
    `http://127.0.0.1:${server.address().port}/v1`,
    '--model',
    'scripted',
  ];
  return { ...(await lab.cli('agent', 'put the red cup in the tray', ...endpoint, ...flags)), requests };
}

const use = (tool, input = {}) => ({ tool, input });
const line = ([x, y], z) => ({
  tool: 'move_to_cartesian_pose',
  arguments: { position: [x, y, z], rpy: [180, 0, -90] },
});

test.each(['openai', 'anthropic'])(
  'through %s it looks, recovers from stale state and a denial, and does the task',
  async (provider) => {
    const lab = new Lab({ ...CELL, cell: { sim: { time_scale: 50 } } });
    const operator = await lab.operator();
    async function* script() {
      const { frame_id } = JSON.parse(yield use('camera__capture_frame_ref'));
      yield use('camera__get_frame', { frame_id, max_size: 200 });
      const { objects } = JSON.parse(yield use('camera__detect_objects', { frame_id }));
      const [cup, tray] = ['red cup', 'blue tray'].map((name) => objects.find(({ label }) => label === name).position);
      const steps = [
        line(cup, 0.2),
        line(cup, 0.06),
        { tool: 'grasp' },
        line(cup, 0.2),
        line(tray, 0.2),
        line(tray, 0.067),
        { tool: 'release' },
      ];
      expect(yield use('arm__fly')).toContain('arm__fly');
      expect(yield use('arm__run_sequence', { steps })).toMatch(/^stale_state/);
      yield use('read_resource', { uri: 'status://arm/current' });
      void operator.nextCard().then(({ id }) => operator.send('deny', { id, reason: 'name the frame' }));
      expect(yield use('arm__run_sequence', { steps })).toMatch(/^operator_denied.*name the frame/);
      await expect.poll(() => operator.state.approvals).toEqual([]);
      void operator.approveNext();
      expect(JSON.parse(yield use('arm__run_sequence', { steps, frame_id })).status).toBe('succeeded');
      yield { text: 'The cup is in the tray.' };
    }
    const { code, stdout, stderr, requests } = await runScripted(lab, provider, script());
    expect({ code, stdout }, stderr).toEqual({ code: 0, stdout: 'The cup is in the tray.\n' });
    expect(JSON.stringify(requests[0].messages)).toMatch(/To pick up the object.*status:\/\/arm\/cell/);
    expect(JSON.stringify(requests[2].messages.at(-1))).toMatch(/"type":"image(_url)?".*image\/jpeg/);
    expect(operator.telemetry.objects[0].position).toEqual(
      [0.52, -0.24, 0.004].map((value) => expect.closeTo(value, 2)),
    );
  },
);

test('its history is only added to, and a model that refuses images goes on without them', async () => {
  const lab = new Lab(CELL);
  async function* looking(refusesImages) {
    yield use('camera__look');
    if (refusesImages) yield { status: 400 };
    for (let again = 0; again < 3; again++) yield use('camera__look');
    yield { text: 'Seen.' };
  }
  const imagesIn = ({ messages }) => JSON.stringify(messages).split('image/jpeg').length - 1;
  const { requests } = await runScripted(lab, 'anthropic', looking(false));
  expect(requests.map(imagesIn)).toEqual([0, 1, 2, 3, 4]);
  for (const { messages } of requests) expect(requests.at(-1).messages.slice(0, messages.length)).toEqual(messages);
  expect(JSON.stringify(requests[0].messages)).toContain('Begin with look');

  const blind = await runScripted(lab, 'openai', looking(true));
  expect(blind.stdout).toBe('Seen.\n');
  expect(blind.requests.map(imagesIn)).toEqual([0, 1, 0, 0, 0, 0]);
});

test('it fails at its step limit, when the model gives up or says nothing, and when the endpoint fails', async () => {
  const lab = new Lab({ servers: {} });
  async function* always(turn) {
    for (;;) yield turn;
  }
  const endless = await runScripted(
    lab,
    'openai',
    always(use('read_resource', { uri: 'none://' })),
    '--max-steps',
    '3',
  );
  expect(endless).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('within 3 steps'),
    requests: { length: 3 },
  });
  const beaten = await runScripted(lab, 'openai', always(use('give_up', { reason: 'There is no arm.' })));
  expect(beaten).toMatchObject({ code: 1, stderr: expect.stringContaining('There is no arm.') });
  const silent = await runScripted(lab, 'openai', always({ text: '' }));
  expect(silent).toMatchObject({ code: 1, stderr: expect.stringContaining('without an answer') });
  const lost = await runScripted(lab, 'openai', always({ status: 404 }));
  expect(lost).toMatchObject({ code: 1, stderr: expect.stringMatching(/v1\/chat\/completions.*404.*--base-url/) });
});

test("Anthropic's key is not used for another endpoint, and a missing setting is named", () => {
  const elsewhere = { provider: 'anthropic', baseUrl: 'http://127.0.0.1:1' };
  expect(() => endpointOf(elsewhere, { ANTHROPIC_API_KEY: 'x' }, 'terminal')).toThrow(/INTERLOCK_API_KEY/);
  expect(() => endpointOf({}, {}, 'terminal')).toThrow(/ANTHROPIC_API_KEY/);
  expect(() => endpointOf(choiceIn({ INTERLOCK_BASE_URL: 'http://127.0.0.1:1' }), {}, 'terminal')).toThrow(/--model/);
  for (const choice of [{}, elsewhere, { provider: 'openai' }, { provider: 'ollama' }, { baseUrl: 'localhost' }])
    expect(() => endpointOf(choice, {}, 'console')).toThrow(/^(?!.*(--|INTERLOCK)).* under Model\.$/);
});

test('the demo runs from the command line', async () => {
  const lab = new Lab({
    servers: { ...CELL.servers, arm: { builtin: 'arm', tools: { '*': 'allow' } } },
    cell: { sim: { time_scale: 50 } },
  });
  expect(await lab.cli('agent', '--demo')).toMatchObject({ code: 0, stdout: 'The red cup is in the tray.\n' });
});

test('the demo sets down a cup that an earlier run left in the gripper, and does not drop it', async () => {
  const lab = new Lab({
    servers: { ...CELL.servers, arm: { builtin: 'arm', tools: { '*': 'allow' } } },
    cell: { sim: { time_scale: 50 } },
  });
  const client = await lab.client();
  const cup = [0.55, 0.18];
  await client.call('arm__get_current_pose');
  const steps = [line(cup, 0.2), line(cup, 0.075), { tool: 'grasp' }, line([0.55, 0], 0.3)];
  const { task_id } = (await client.call('arm__run_sequence', { steps })).structuredContent;
  await expect
    .poll(async () => (await client.call('arm__get_task_status', { task_id })).structuredContent.status)
    .toBe('succeeded');
  const { code, stderr } = await lab.cli('agent', '--demo');
  expect(code, stderr).toBe(0);
  const asked = lab.records().filter(({ phase, tool }) => phase === 'request' && tool === 'run_sequence');
  expect(asked.at(-1).detail).toMatch(/^Put the red cup in the blue tray/);
  expect(asked.map((record) => record.arguments).join()).not.toMatch(/release|set_gripper|pick/);
  const { objects } = JSON.parse((await client.call('camera__look')).content[0].text);
  const { position, top } = objects.find(({ label }) => label === 'red cup');
  expect(Math.hypot(position[0] - 0.52, position[1] + 0.24)).toBeLessThan(0.02);
  expect(top).toBeCloseTo(0.094, 2);
});
