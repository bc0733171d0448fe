// Times logging, and each command on a log of a million records or as many as the argument says.
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { createKeys } from '../../proxy/audit/keys.ts';
import { Ledger } from '../../proxy/audit/ledger.ts';
import { bytesAfter, readLines } from '../../proxy/audit/segments.ts';
import { statePaths } from '../../proxy/config/locate.ts';
import { CallAudit } from '../../proxy/relay/call-audit.ts';
import { logCall } from '../proxy/audit-kit.ts';
import { at, bigLog } from './support/big-log.ts';
import { CLI, timed } from './support/rig.ts';

const CALLS = 100_000;
const HEAP_MB = 128;
const records = Number(process.argv[2] ?? 1_000_000);

createKeys(at('seed'), at('key'));
const ledger = new Ledger(at('log'), { key: () => ({ path: at('key'), required: true }) });
const before = process.cpuUsage();
for (let n = 1; n <= CALLS; n++) {
  logCall(ledger, n);
  if (n % 16 === 0) await new Promise(setImmediate);
}
const [user, system] = Object.values(process.cpuUsage(before)).map((micros) => (micros / CALLS).toFixed(1));
console.log(`Logging a small call, sealed: ${user} µs of CPU, and ${system} in the system`);
const large = { content: [{ type: 'text', text: 'A line of a file, with "quotes".\n'.repeat(32_000) }] };
const twenty = await timed(() => {
  for (let n = 0; n < 20; n++)
    new CallAudit(ledger, 'agent', 'files', 'read_file').ended({ outcome: 'completed', result: large });
});
console.log(`Logging a 1 MB result: ${(twenty / 20).toFixed(1)} ms`);
await ledger.finish();

process.env.INTERLOCK_HOME = at('home');
const config = at('interlock.yaml');
writeFileSync(config, 'mode: allow');
const big = await bigLog(records);
big.placeAt(statePaths(config));
console.log(`${records} records, ${Math.round(bytesAfter(big.log) / 1e6)} MB, under a heap of ${HEAP_MB} MB:`);

writeFileSync(
  at('peak.cjs'),
  `process.on('exit', () => require('fs').writeFileSync(${JSON.stringify(at('peak'))},
    /VmHWM:\\s*(\\d+)/.exec(require('fs').readFileSync('/proc/self/status'))[1]))`,
);

async function command(words, note = () => '') {
  const node = [`--max-old-space-size=${HEAP_MB}`, '--require', at('peak.cjs')];
  const ms = await timed(() => {
    const args = [...node, CLI, 'audit', ...words, '--config', config];
    const { status } = spawnSync(process.execPath, args, { stdio: ['ignore', 'ignore', 'inherit'] });
    if (status !== 0) throw new Error(`audit ${words[0]} ended with ${status}`);
  });
  const name = words.filter((word) => !word.startsWith('/')).join(' ');
  const peak = Math.round(Number(readFileSync(at('peak'), 'utf8')) / 1024);
  console.log(`  audit ${name}: ${(ms / 1000).toFixed(2)} s, ${peak} MB at most${note(ms)}`);
}

await command(
  ['verify', '--seed', big.seed],
  (ms) => `, ${Math.round((records / ms) * 1000)} records a second (target 500000)`,
);
await command(['show']);
await command(['show', '-n', '100000']);
await command(['show', '--search', 'nowhere']);
await command(['export']);
await command(['export', '--decision', 'deny', '--format', 'csv']);
await command(['export', '--format', 'csv']);
const floor = await timed(() => {
  for (const { text } of readLines(big.log)) JSON.stringify(Object.values(JSON.parse(text)));
});
console.log(`  Only parsing each record and quoting its values, as any CSV must: ${(floor / 1000).toFixed(2)} s`);
await command(['setup-keys', '--out', at('another seed')]);
await command(['seal']);
