// Times the operator's commands on a real host, over a million records or as many as the argument says.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { sizeOf } from '../../proxy/audit/segments.ts';
import { joinHost } from '../../proxy/client/join.ts';
import { statePaths } from '../../proxy/config/locate.ts';
import { OperatorClient } from '../../proxy/contract/operator-client.ts';
import { RowIndex } from '../../proxy/timeline/row-index.ts';
import { streamTransport } from '../../proxy/transports/stream.ts';
import { at, bigLog } from './support/big-log.ts';

const records = Number(process.argv[2] ?? 1_000_000);
process.env.INTERLOCK_HOME = at('home');
const config = at('interlock.yaml');
writeFileSync(config, 'mode: allow');
const paths = statePaths(config);
const big = await bigLog(records);
big.placeAt(paths);
console.log(`${records} records`);

async function withHost(work) {
  const host = spawn(process.execPath, ['dist/headless-host.cjs', config], { stdio: ['ignore', 'pipe', 'inherit'] });
  await once(host.stdout, 'data');
  const socket = await joinHost(config, 'operatorSocket');
  const mirror = {};
  const operator = new OperatorClient(streamTransport(socket, socket), {
    state: (state) => Object.assign(mirror, state),
  });
  await operator.join({ deciding: false, channel: 'terminal' });
  await work(async (what, target, command, params) => {
    const began = performance.now();
    const answer = await operator.send(command, params);
    console.log(
      `${what}: ${(performance.now() - began).toFixed(0)} ms, ${(answer.rows ?? answer).length} found (target ${target})`,
    );
    return answer;
  }, mirror);
  host.kill();
  await once(host, 'exit');
}

await withHost(async (time, state) => {
  const began = performance.now();
  await time('Open, with no index', 200, 'timeline', {});
  if (process.env.LOGS) return;
  while (state.timeline.revision === 0 || state.timeline.indexing !== undefined) await delay(100);
  console.log(
    `Building the index: ${((performance.now() - began) / 1000).toFixed(1)} s, ${Math.round(sizeOf(paths.index) / 1e6)} MB`,
  );
});
if (process.env.LOGS) {
  RowIndex.remove(paths.index);
  big.indexAt(paths);
}
await withHost(async (time) => {
  await time('Open', 200, 'timeline', {});
  await time('An old page', 100, 'timeline', { before: 1_000_000 });
  await time('Problems', 100, 'timeline', { view: 'problems' });
  for (const text of [
    'part-4217',
    'read_file',
    'ada',
    'agent refused',
    'completed',
    'nowhere',
    'd',
    '1',
    'nowhere 1',
    'part-4217 c',
    'ada refu',
    'refused comp',
  ]) {
    await time(`Search for "${text}"`, 100, 'timeline', { text });
  }
  const spans = await time('Density', 100, 'density', { spans: 120 });
  const [start, end] = [spans[10].start, spans[30].end];
  for (const filter of [
    { client: 'agent 1', outcome: 'refused' },
    { client: 'agent 1', outcome: 'refused', since: start, until: end },
    { server: 'files', tool: 'write_file', decision: 'approved', approver: 'ada', text: 'part' },
    { tool: 'read_file', outcome: 'refused' },
    { until: end },
  ]) {
    await time(`Filter by ${Object.keys(filter).join(', ')}`, 100, 'timeline', filter);
  }
  await time('An empty search within a view', 100, 'timeline', { view: 'gated', text: 'read_file' });
});
