import { converse, demoAgent } from '../agent/index.ts';
import type { Builtins } from '../proxy/host/host.ts';
import { cellProvider } from '../servers/provider.ts';

export const builtins: Builtins = { cell: cellProvider, demo: demoAgent, converse };
