// `npm run bench [NAME...]` runs each NAME.bench.ts here, or all of them, one at a time in a process of its own.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';

const all = readdirSync('test/bench').flatMap((file) => /^(.+)\.bench\.ts$/.exec(file)?.[1] ?? []);
const asked = process.argv.slice(2);

console.log(`Node ${process.versions.node}, ${cpus().length} × ${cpus()[0].model}`);
for (const name of asked.length ? asked : all) {
  console.log(`\n## ${name}`);
  const { status } = spawnSync(process.execPath, ['--import', 'tsx', `test/bench/${name}.bench.ts`], {
    stdio: 'inherit',
    // Node 20 reads these at every start, and the SDK's relay alone would not hand them to its server.
    env: { ...process.env, NODE_EXTRA_CA_CERTS: '' },
  });
  if (status !== 0) process.exitCode = 1;
}
