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
    expect: { poll: { timeout: 20_000, interval: 25 } },
  },
});
