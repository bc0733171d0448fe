import { defineConfig } from 'vitest/config';
import type { Reporter } from 'vitest/node';

/** The default reporter only counts what was skipped. */
const skips: Reporter = {
  onTestRunEnd(modules) {
    for (const test of modules.flatMap(({ children }) => [...children.allTests()])) {
      const result = test.result();
      if (result.state === 'skipped' && result.note) console.log(`Skipped: ${test.fullName}: ${result.note}`);
    }
  },
};

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    reporters: ['default', skips],
    // Most tests start real processes, and some a browser that draws in software.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    maxWorkers: 3,
    // Node 20 reads these at every start, which doubles it. Only the tests that install packages leave this machine.
    env: { NODE_EXTRA_CA_CERTS: '', REGISTRY_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS ?? '' },
    expect: { poll: { timeout: 20_000, interval: 25 } },
  },
});
