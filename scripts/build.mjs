import { chmodSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import react from '@vitejs/plugin-react';
import { build as bundle } from 'rolldown';
import { build as buildPage } from 'vite';

// Each of these is loaded by its path, when it is first needed.
const loadedApart = ['electron', 'proxy', 'servers']
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((path) => join(folder, path)))
  .filter((path) => /-(worker|process|library)\.ts$/.test(path));

// One bundle a runtime, so that none loads what only another needs.
const ENTRIES = {
  interlock: 'cli/interlock.ts',
  'headless-host': 'cli/headless-host.ts',
  'proof-host': 'cli/proof-host.ts',
  'mcp-scan': 'cli/mcp-scan.ts',
  'electron-main': 'electron/main.ts',
  preload: 'electron/preload.ts',
  ...Object.fromEntries(loadedApart.map((path) => [basename(path, '.ts'), path])),
};

rmSync('dist', { recursive: true, force: true });

await bundle(
  Object.entries(ENTRIES).map(([name, path]) => ({
    input: { [name]: path },
    platform: 'node',
    external: ['electron', 'serialport'],
    // CommonJS starts faster on Node 20, and is what a sandboxed preload must be.
    output: { dir: 'dist', format: 'cjs', entryFileNames: '[name].cjs', chunkFileNames: `${name}/[name].cjs` },
  })),
);

// npm does this only when it links them.
for (const bin of ['interlock', 'mcp-scan']) chmodSync(`dist/${bin}.cjs`, 0o755);

await buildPage({
  root: 'renderer',
  base: './',
  plugins: [react()],
  logLevel: 'warn',
  // The content security policy allows no inlined fonts.
  build: {
    outDir: '../dist/console',
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 2000,
    emptyOutDir: true,
    target: 'chrome114',
  },
});
