// Each limit that the agent's docs state, at it and past it, through `interlock agent` with a 256 MB heap.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { tryLimits } from './support/limits.ts';

/** Nobody waits five minutes here: the agent's long timers run this much faster. */
const HASTE = 300;
const dir = mkdtempSync(join(tmpdir(), 'limits-'));
const write = (name, content) => {
  writeFileSync(join(dir, name), content);
  return join(dir, name);
};
const tools = write('tools.json', JSON.stringify([{ name: 'echo', inputSchema: { type: 'object' } }]));
const cmd = [process.execPath, resolve('test/fixtures/scripted-server.mjs'), tools];
write('interlock.yaml', JSON.stringify({ servers: { s: { cmd, tools: { echo: 'allow' } } } }));
const hasten = write(
  'hasten.cjs',
  `const { timeout } = AbortSignal;
  AbortSignal.timeout = (ms) => timeout.call(AbortSignal, ms > 100_000 ? ms / ${HASTE} : ms);`,
);

/** All that the agent prints, with a model that calls `echo` for each of `replies` and then says what `last` gives. */
async function agent(replies, last, { flags = [], node = [] } = {}) {
  let asked = 0;
  const model = createServer(async (request, response) => {
    const { messages } = await json(request);
    const content = replies[asked++];
    const call = { id: `c${asked}`, function: { name: 's__echo', arguments: JSON.stringify({ reply: { content } }) } };
    const choice = content
      ? { finish_reason: 'tool_calls', message: { tool_calls: [call] } }
      : { finish_reason: 'stop', message: { content: await last(messages) } };
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ choices: [choice] }));
  }).listen(0, '127.0.0.1');
  await once(model, 'listening');
  const endpoint = ['--base-url', `http://127.0.0.1:${model.address().port}`, '--model', 'scripted'];
  const args = ['--max-old-space-size=256', ...node, resolve('dist/interlock.cjs'), 'agent', 'go', ...endpoint];
  const options = { cwd: dir, env: { ...process.env, INTERLOCK_HOME: dir } };
  const said = await new Promise((done) =>
    execFile(process.execPath, [...args, ...flags], options, (_error, stdout, stderr) => done(stdout || stderr)),
  );
  model.close();
  return said;
}

const text = (length) => [{ type: 'text', text: 'word '.repeat(length).slice(0, length) }];
const picture = [{ type: 'image', mimeType: 'image/jpeg', data: '/9j/4AAQ' }];
const steps = (count, flags) => agent(Array(count - 1).fill(text(300)), () => 'done', { flags });

await tryLimits([
  ['Steps, by default', 40, (count) => steps(count), /^done/, /not done within 40 steps/],
  ['Steps, at most', 1000, (count) => steps(count, ['--max-steps', `${count}`]), /^done/, /--max-steps.*1000/],
  [
    'Characters of a result',
    20_000,
    (length) => agent([text(length)], (messages) => `${messages.at(-1).content.length} shown`),
    /^20000 shown/,
    /^20000 shown/,
  ],
  [
    'Images',
    40,
    (count) =>
      agent(
        [Array(count).fill(picture).flat()],
        (messages) => `${JSON.stringify(messages).split('data:image').length - 1} shown`,
      ),
    /^40 shown/,
    /^40 shown/,
  ],
  [
    'Wait for an answer, in units of 200 s',
    1,
    (n) => agent([], () => delay((n * 200_000) / HASTE, 'done'), { node: ['--require', hasten] }),
    /^done/,
    /no answer in 300 s/,
  ],
]);
// The host leaves a few seconds after its last client.
await delay(6000);
rmSync(dir, { recursive: true, maxRetries: 3 });
