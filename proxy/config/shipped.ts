import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A file of Interlock's own, wherever it is installed, and from the source as from a bundle. */
export const shippedFile = (name: `#${'assets' | 'dist'}/${string}`): string =>
  createRequire(import.meta.url).resolve(name);

/** Writes a starter config, with the `data` folder that its example server needs to start. */
export function writeStarter(path: string, policy: string, heading = ''): void {
  writeFileSync(path, heading + readFileSync(shippedFile(`#assets/policies/${policy}.yaml`), 'utf8'));
  const data = join(dirname(path), 'data');
  if (!existsSync(data)) mkdirSync(data);
}
