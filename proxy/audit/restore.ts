/** Gives the log its records back after another program removed or replaced the file that the writer holds open. */
import { appendFileSync, closeSync, fdatasyncSync, fstatSync, mkdirSync, openSync, readSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';

const BLOCK_BYTES = 1 << 20;

/**
 * Completes the file at `path` from the held one, if it is missing or only lacks the end. One that differs stays as
 * it is, so that the edit shows: the held file is then saved beside it, and that copy's path is returned.
 */
export function restore(held: number, path: string): string | undefined {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  if (complete(held, path)) return undefined;
  const copy = `${path}.replaced-${new Date().toISOString().replaceAll(':', '')}`;
  try {
    complete(held, copy);
  } catch (error) {
    rmSync(copy, { force: true });
    throw error;
  }
  return copy;
}

/** Returns false, and writes nothing, unless the held file begins with all of the file at `path`. */
function complete(held: number, path: string): boolean {
  const fd = openSync(path, 'a+', 0o600);
  try {
    const stats = fstatSync(fd);
    if (!stats.isFile()) throw new Error(`${path} is not a regular file`);
    for (let offset = 0; offset < stats.size; offset += BLOCK_BYTES) {
      const block = blockAt(fd, offset);
      if (!block.equals(blockAt(held, offset).subarray(0, block.length))) return false;
    }
    const { size } = fstatSync(held);
    for (let offset = stats.size; offset < size; offset += BLOCK_BYTES) appendFileSync(fd, blockAt(held, offset));
    fdatasyncSync(fd);
    return true;
  } finally {
    closeSync(fd);
  }
}

function blockAt(fd: number, offset: number): Buffer {
  const block = Buffer.allocUnsafe(BLOCK_BYTES);
  return block.subarray(0, readSync(fd, block, 0, BLOCK_BYTES, offset));
}
