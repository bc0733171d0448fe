/** The app's host. It has a thread of its own, so that no large message holds up the window, the tray or Stop. */

import { converse, demoAgent } from '../agent/index.ts';
import { serve } from '../common/worker.ts';
import { type RunningHost, startHost } from '../proxy/start.ts';
import { cellProvider } from '../servers/provider.ts';

let running: RunningHost | undefined;

const api = {
  async start(configPath: string) {
    const builtins = { cell: cellProvider, demo: demoAgent, converse };
    // The app starts a new host once this thread has ended.
    const onlost = () => void running?.close().finally(() => process.exit());
    running = await startHost({ configPath, flags: {}, builtins, onlost });
  },
  close: () => running?.close(),
};

export type HostWorker = typeof api;
serve(api);
