import { renameSync, writeFileSync } from 'node:fs';

/**
 * Writes a private file whole or not at all. `write-file-atomic` would do, but its signal handlers leave SIGXFSZ fatal,
 * and a full disk must not end the host.
 */
export function replaceFile(path: string, text: string, mode = 0o600): void {
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, text, { mode });
  renameSync(draft, path);
}
