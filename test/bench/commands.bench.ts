// Each command that ends by itself, from its start to its exit, at the usual size and at ten times it.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLI, many, median, Rig, rawClient } from './support/rig.ts';

const SIZES = [
  { servers: 5, rules: 50 },
  { servers: 50, rules: 500 },
];
const TOOLS_A_SERVER = 20;
/** A command that is quicker than this is run three times. */
const QUICK_MS = 700;

const COMMANDS = [
  '--help',
  'init fresh --force',
  'check',
  'check --call s1__lookup_1',
  'connect cursor',
  'connect cursor --write --file mcp.json',
  'pins list',
  'pins diff',
  'stop',
  'scan',
  'capabilities',
  'report',
  'prove',
  'prove --live',
].filter((line) => line.startsWith(process.argv[2] ?? ''));

const RULES = [
  (n) => ({ match: { arg_regex: `(?i)erase\\s+bank${n}\\b` }, action: 'deny' }),
  (n) => ({ match: { contains: `project ${n} heron` }, action: 'gate' }),
  (n) => ({ match: { direction: 'result', contains: `code${n}=` }, action: 'redact' }),
];

async function measure(size) {
  const rig = new Rig();
  const server = {
    cmd: [...rig.echo, TOOLS_A_SERVER - 2],
    tools: { echo: 'allow', read: 'gate', 'lookup_*': { action: 'allow', arguments: { size: { maximum: 100 } } } },
  };
  const servers = Object.fromEntries(many(size.servers, (n) => [n ? `s${n}` : 'echo', structuredClone(server)]));
  rig.configure({ servers, rules: many(size.rules - 3, (n) => RULES[n % RULES.length](n)) });
  const others = Object.fromEntries(many(size.servers, (n) => [`other${n}`, { command: 'other' }]));
  writeFileSync(join(rig.dir, 'mcp.json'), JSON.stringify({ mcpServers: others }, null, 2));
  const env = { ...process.env, HOME: rig.dir, USERPROFILE: rig.dir };

  function time(line) {
    const began = performance.now();
    const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...line.split(' ')], {
      cwd: rig.dir,
      env,
      maxBuffer: 1 << 28,
    });
    // With no arm running, `stop` says that it stopped nothing.
    if (status !== 0 && line !== 'stop')
      throw new Error(`${line} exited ${status}: ${stderr}${`${stdout}`.slice(0, 2000)}`);
    return performance.now() - began;
  }

  const client = await rawClient(...rig.run);
  try {
    return COMMANDS.map((line) => {
      const first = time(line);
      return first < QUICK_MS ? median([first, time(line), time(line)]) : first;
    });
  } finally {
    client.close();
    await rig.close();
  }
}

const [usual, tenfold] = [await measure(SIZES[0]), await measure(SIZES[1])];
console.log('100 tools, 50 rules and 5 servers; then ten times each (target: at most ten times as long)');
for (const [at, line] of COMMANDS.entries()) {
  const figures = [usual, tenfold].map((times) => `${times[at].toFixed(0)} ms`.padStart(10)).join('');
  console.log(`${line.padEnd(40)}${figures}  ${(tenfold[at] / usual[at]).toFixed(1)}×`);
}
