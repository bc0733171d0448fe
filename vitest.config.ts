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

/** These replace modules, and so need a process of their own. */
const MOCKING = ['test/proxy/assurance-controls.test.ts', 'test/proxy/policy/telegram.test.ts'];

export default defineConfig({
  test: {
    projects: [
      // Files share a process, which saves each of them loading and compiling the code again.
      { extends: true, test: { name: 'shared', include: ['test/**/*.test.ts'], exclude: MOCKING, isolate: false } },
      { extends: true, test: { name: 'mocking', include: MOCKING } },
    ],
    unstubEnvs: true,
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
