// Each limit of the config, the guards and the files that users write: at it and just past it, with little memory and time.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { joinHost } from '../../proxy/client/join.ts';
import { OperatorClient } from '../../proxy/contract/operator-client.ts';
import { streamTransport } from '../../proxy/transports/stream.ts';
import { MB, tryLimits } from './support/limits.ts';
import { CLI, many, Rig, rawClient } from './support/rig.ts';

process.env.NODE_OPTIONS = '--max-old-space-size=256';
const SECONDS = 30;

const rig = new Rig();
const file = (name, text) => {
  writeFileSync(join(rig.dir, name), text);
  return join(rig.dir, name);
};
const nested = (depth) => JSON.parse(`${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`);

function cli(...args) {
  const options = { cwd: rig.dir, timeout: SECONDS * 1000, maxBuffer: 1 << 26, env: { ...process.env, HOME: rig.dir } };
  const { stdout, stderr, signal } = spawnSync(process.execPath, [CLI, ...args], options);
  return signal ? `killed by ${signal}` : `${stdout}${stderr}`;
}

const scripted = [process.execPath, resolve('test/fixtures/scripted-server.mjs')];
const cmd = [...scripted, file('tools.json', JSON.stringify(['say', 'limited', 'gated'].map((name) => ({ name }))))];
const withTools = (tools) => JSON.stringify({ servers: { s: { cmd, tools } } });
file(
  'interlock.yaml',
  withTools({ say: 'allow', gated: 'gate', limited: { action: 'allow', rate_limit: { calls: 1000 } } }),
);

const check = (text) => cli('check', '--config', file('limit.yaml', text));
const judge = (args) => cli('check', '--call', 's__say', '--args', JSON.stringify(args));

/** Nearly all of it is history, as in Claude Code's. */
function clientFile(size) {
  const history = many(Math.floor(size / 256) - 4, () => ({ display: 'word'.repeat(60) }));
  const mcpServers = { s: { command: cmd[0], args: cmd.slice(1) } };
  return file('mcp.json', JSON.stringify({ history, mcpServers }).padEnd(size));
}

/** The text of the last of these calls, which are made at once by a new client. */
async function call(times, name, args = {}) {
  const { peer, close } = await rawClient(...rig.run);
  const calls = many(times, () =>
    peer.request('tools/call', { name: `s__${name}`, arguments: args }, { timeoutMs: SECONDS * 1000 }),
  );
  return (await Promise.all(calls).finally(close)).map(({ content }) => content[0].text).at(-1);
}

/** Denies the calls once as many wait as may. */
async function waiting(count) {
  const socket = await joinHost(rig.config, 'operatorSocket');
  const denyAll = (cards) => cards.map(({ id }) => operator.send('deny', { id }).catch(() => {}));
  const operator = new OperatorClient(streamTransport(socket, socket), {
    state: ({ approvals }) => approvals.length >= 8 && setTimeout(denyAll, 300, approvals),
  });
  await operator.join({ deciding: true, channel: 'terminal' });
  return call(count, 'gated').finally(() => operator.close());
}

/** The scripted server prints a `stray` line first. This one answers whichever of the first requests the call is. */
function deepResult(depth) {
  const result = { content: [{ type: 'text', text: 'whole' }], a: nested(depth - 1) };
  return call(1, 'say', { stray: many(8, (id) => JSON.stringify({ jsonrpc: '2.0', id, result })).join('\n') });
}

const KEY = ['AK', 'IA', 'Q7ZL4MXB2RT6WN3C'].join('');
const wrapped = (text, layers) => (layers ? wrapped(Buffer.from(text).toString('base64'), layers - 1) : text);
const rate = (calls) => withTools({ say: { action: 'allow', rate_limit: { calls, per_seconds: 600 } } });
const tools = (count) => `servers:\n s:\n  cmd: s\n  tools:\n${many(count, (n) => `   t${n}: deny\n`).join('')}`;
const aliases = (count) => `sensitive_actions: [&a a${', *a'.repeat(count - 1)}]`;

function variables(size) {
  writeFileSync(join(rig.dir, 'home/variables.json'), '{"A": "b"}'.padEnd(size));
  return cli('scan', '--config', file('limit.yaml', JSON.stringify({ servers: { s: { cmd, env: { A: `\${A}` } } } })));
}

const VALID = /is valid/;
const ALLOWED = /: allow/;

/** The limit, its value, how to try it, and what is said at it and past it. */
const LIMITS = [
  ['Bytes of a config', 4 * MB, (n) => check('#'.repeat(n)), VALID, /at most 4 MB/],
  ['Tokens of a config, as tool entries', 62_496, (n) => check(tools(n)), VALID, /at most 250000/],
  [
    'Tokens of a config, as a list',
    124_998,
    (n) => check(`sensitive_actions: [${many(n, () => 'a')}]`),
    VALID,
    /at most 250000/,
  ],
  [
    'Nesting of a config',
    256,
    (n) => check(withTools({ say: { arguments: { a: { const: nested(n - 7) } } } })),
    VALID,
    /nested more/,
  ],
  ['Uses of an anchor', 10_000, (n) => check(aliases(n)), VALID, /alias count/],
  [
    'Alternatives of a glob',
    256,
    (n) => check(withTools({ [`{${many(n, String)}}`]: 'deny' })),
    VALID,
    /more than 256/,
  ],
  ['Calls of a rate limit', 100_000, (n) => check(rate(n)), VALID, /100000/],
  ['Nesting of arguments', 256, (n) => judge(nested(n)), ALLOWED, /guard.limit/],
  ['Paths in a call', 10_000, (n) => judge({ paths: many(n, (at) => `/a${at}`) }), ALLOWED, /guard.limit/],
  ['Length of a roundabout path', 4096, (n) => judge({ path: '/a/./'.padEnd(n, 'b') }), ALLOWED, /guard.limit/],
  ['Layers of disguise', 3, (n) => judge({ text: wrapped(KEY, n) }), /guard.secret/, ALLOWED],
  ['Nesting of a result', 256, deepResult, /whole/, /^guard_denied.*withheld/],
  ['Calls under a rate limit', 1000, (n) => call(n, 'limited'), /^\{\}/, /^rate_limited/],
  ['Calls that wait for approval', 8, waiting, /^operator_denied/, /^busy/],
  [
    'Calls that a proof makes',
    200,
    (n) => cli('prove', '--config', file('limit.yaml', rate(n))),
    /held +rate_limit/,
    /skipped +rate_limit/,
  ],
  [
    "Bytes of a client's file, scanned",
    64 * MB,
    (n) => cli('scan', '--config', clientFile(n)),
    /Passed/,
    /at most 64 MB/,
  ],
  [
    "Bytes of a client's file, edited",
    16 * MB,
    (n) => cli('connect', 'cursor', '--write', '--file', clientFile(n)),
    /starts Interlock/,
    /at most 16 MB/,
  ],
  [
    'Bytes of a snapshot',
    16 * MB,
    (n) => cli('capabilities', '--check', file('s.json', '{"version":1,"tools":[]}'.padEnd(n))),
    /0 of 3/,
    /at most 16 MB/,
  ],
  ['Bytes of variables.json', MB, variables, /Passed/, /at most 1 MB/],
];

try {
  await tryLimits(LIMITS);
} finally {
  await rig.close();
}
