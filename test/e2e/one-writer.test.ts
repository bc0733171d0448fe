import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Lab } from '../support/lab.ts';

test("a log that one config's host writes is refused to another, by any name", async () => {
  const [first, second] = [new Lab({}), new Lab({})];
  await first.client();
  const link = join(second.dir, 'link.jsonl');
  symlinkSync(first.paths.log, link);
  for (const name of [first.paths.log, link]) {
    const refusal = { code: 1, stderr: expect.stringContaining('the host of another config is writing it') };
    expect(await second.cli('run', '--audit', name)).toMatchObject(refusal);
  }
  expect((await second.cli('run', '--audit', second.dir)).stderr).toContain('is a folder');
});
