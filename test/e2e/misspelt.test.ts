import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CELL, Lab, textOf, toolNamed } from '../support/lab.ts';

const taking = (name, ...parameters) =>
  toolNamed(name, {
    inputSchema: { type: 'object', properties: Object.fromEntries(parameters.map((one) => [one, {}])) },
  });
const TOOLS = [
  taking('write_file', 'text'),
  taking('read_file'),
  taking('read_files'),
  taking('pay_bill', 'amount'),
  taking('get_page'),
];

function labWith(tools, more = {}) {
  const lab = new Lab();
  lab.configure({
    servers: { files: { ...lab.scripted('files', TOOLS), tools: { '*': 'allow', ...tools } } },
    ...more,
  });
  return lab;
}
const lineOf = (lab, text) =>
  readFileSync(lab.config, 'utf8')
    .split('\n')
    .findIndex((line) => line.includes(text)) + 1;
const json = async (running) => {
  const { code, stdout } = await running;
  return { code, ...JSON.parse(stdout) };
};

test.each(['wirte_file', 'Write-File', 'files__write_file', 'file_write', 'wirte_*', '{wirte_file,get_page}'])(
  '"%s: deny" beside "*": allow stops the write, and says why',
  async (written) => {
    const lab = labWith({ [written]: 'deny' });
    const client = await lab.client();
    const refusal = textOf(await client.call('files__write_file'));
    expect(refusal).toMatch(/^policy_denied.*typo of "write_file"/);
    expect(refusal).toContain(`line ${lineOf(lab, written)} `);
    expect(lab.callsAt('files')).toEqual([]);
    expect((await client.call('files__read_file')).isError).toBeFalsy();
  },
);

test('a guess never loosens, overrides an exact entry, or spreads from a name that exists', async () => {
  const lab = labWith({
    'write_*': 'deny',
    wirte_file: 'allow',
    read_file: 'deny',
    get_page: 'allow',
    get_pgae: 'deny',
  });
  const client = await lab.client();
  for (const tool of ['write_file', 'read_files', 'get_page']) await client.call(`files__${tool}`);
  expect(lab.callsAt('files').map(({ name }) => name)).toEqual(['read_files', 'get_page']);
});

test("a misspelt entry's limits hold, and so does a limit on a misspelt argument", async () => {
  const lab = labWith({
    pay_bil: { arguments: { amuont: { maximum: 100 } }, rate_limit: { calls: 1 } },
    write_file: { arguments: { Text: { maxLength: 3 } } },
  });
  const client = await lab.client();
  expect(textOf(await client.call('files__write_file', { text: 'long' }))).toMatch(
    /^constraint_violated.*typo of "text"/,
  );
  expect(textOf(await client.call('files__pay_bill', { amount: 101 }))).toMatch(/^constraint_violated.*"amuont"/);
  expect((await client.call('files__pay_bill', { amount: 100 })).isError).toBeFalsy();
  expect(textOf(await client.call('files__pay_bill', { amount: 100 }))).toMatch(/^rate_limited.*"pay_bil"/);
});

test('misspelt sources, sinks and sensitive actions hold', async () => {
  const flow = { sources: ['fiels__get_*'], sinks: ['files__pay_bil'] };
  const lab = labWith({}, { flow, sensitive_actions: ['wirte', 'set', 'pag'] });
  const [operator, client] = [await lab.operator(), await lab.client()];
  expect((await client.call('files__pay_bill')).isError).toBeFalsy();
  expect((await client.call('files__get_page')).isError).toBeFalsy();
  expect(textOf(await client.call('files__pay_bill'))).toMatch(/^flow_violated.*typo of "pay_bill"/);
  const gated = () => operator.state.pins.filter(({ decision }) => decision.action === 'gate').map(({ tool }) => tool);
  await expect.poll(gated).toEqual(['write_file']);
});

test("a misspelt entry of the arm holds for a sequence's step", async () => {
  const lab = new Lab({ ...CELL, servers: { arm: { builtin: 'arm', tools: { '*': 'allow', relaese: 'deny' } } } });
  const client = await lab.client();
  await client.call('arm__get_current_pose');
  const refusal = await client.call('arm__run_sequence', { steps: [{ tool: 'release', arguments: {} }] });
  expect(textOf(refusal)).toMatch(/^policy_denied.*"relaese"/);
});

test("an entry that matches no tool is announced on the client's stderr", async () => {
  const lab = labWith({ wirte_file: 'deny' });
  const bridge = lab.start('run');
  let stderr = '';
  bridge.stderr.on('data', (chunk) => {
    stderr += chunk;
  });
  bridge.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params: {} })}\n`);
  await expect
    .poll(() => stderr)
    .toContain(
      `:${lineOf(lab, 'wirte')}: servers.files.tools.wirte_file: "wirte_file" matches no tool of files. Did you mean "write_file"?`,
    );
});

test('prove calls no entry held that names no real tool, and says when it could not tell', async () => {
  const lab = labWith({
    wirte_file: 'deny',
    launch_rocket: 'deny',
    pay_bill: { arguments: { amuont: { maximum: 1 } } },
  });
  expect((await json(lab.cli('prove', '--json'))).unprobed[0]).toContain('was not checked for files');
  const expectFound = ({ passed, cases, unprobed }) => {
    const statuses = (word) => cases.filter(({ title }) => title.includes(word)).map(({ status }) => status);
    expect(['wirte_file', 'amuont', 'launch_rocket'].map(statuses)).toEqual([
      ['inconclusive'],
      ['inconclusive'],
      ['skipped'],
    ]);
    expect([passed, unprobed.join().includes('was not checked')]).toEqual([false, false]);
  };
  expectFound(await json(lab.cli('prove', '--live', '--json')));
  await (await lab.client()).listTools();
  expectFound(await json(lab.cli('prove', '--json')));
  expect(await lab.cli('check')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('Did you mean "write_file"'),
  });
});

const ARM = 'servers:\n  arm:\n    builtin: arm\n';
test.each([
  [`${ARM}    tools:\n      graps: deny\n`, 5, 'Did you mean "grasp"'],
  [
    `${ARM}    tools:\n      "move_*":\n        arguments:\n          sped: { maximum: 0.1 }\n`,
    7,
    'Did you mean "speed"',
  ],
  [`${ARM}flow:\n  sinks: [arm__fly]\n`, 5, 'matches no tool of arm'],
  [`${ARM}  other:\n    builtin: arm\n`, 5, '"arm" is already the built-in arm'],
  [`${ARM}cell:\n  driver: sim\n  scene: obstacle\n`, 6, 'built-in scenes are table, sorting, obstacles'],
  [`${ARM}cell:\n  limits:\n    joints:\n      elbo: [-10, 10]\n`, 7, 'elbo is not one of'],
  [`${ARM}cell:\n  poses:\n    park: [0, 0]\n`, 6, 'joint'],
  [`${ARM}cell:\n  urdf: gone.urdf\n`, 5, 'no such file'],
  [
    `${ARM}cell:\n  driver: ros\n  ros:\n    url: ws://robot.invalid\n    joints: { elbo: a }\n`,
    8,
    'elbo is not one of',
  ],
])('check rejects %j at its line', async (text, line, message) => {
  expect(await json(new Lab(text).cli('check', '--json'))).toMatchObject({
    code: 2,
    valid: false,
    problems: [{ line, message: expect.stringContaining(message) }],
  });
});

test.each(['balanced', 'paranoid', 'dev'])(
  'check passes the %s starter without a warning, and prints its digest',
  async (policy) => {
    const text = readFileSync(`assets/policies/${policy}.yaml`, 'utf8');
    const digest = createHash('sha256').update(text).digest('hex');
    const lab = new Lab(text);
    expect(await lab.cli('check')).toEqual({
      code: 0,
      stdout: expect.stringContaining(`digest ${digest}\n`),
      stderr: '',
    });
    expect(await json(lab.cli('check', '--json'))).toMatchObject({ valid: true, digest });
  },
);
