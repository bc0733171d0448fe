import { once } from 'node:events';
import { mkdirSync, rmSync, statSync } from 'node:fs';
import { createServer, type Server, type Socket } from 'node:net';
import { dirname } from 'node:path';

/** A named pipe is no file, and cannot be deleted. */
const IS_FILE = process.platform !== 'win32';

/** Differs once a file has been deleted or replaced. A new file may get the number of a deleted one. */
export function identityOf(path: string): string | undefined {
  const file = statSync(path, { throwIfNoEntry: false });
  return file && `${file.ino} ${file.birthtimeMs}`;
}

/** One of a config's sockets. Its owner holds the config's lock, so a file that is in the way was left by a crash. */
export class Listener {
  private server?: Server;
  private identity?: string;

  constructor(
    private readonly path: string,
    private readonly accept: (socket: Socket) => void,
  ) {}

  /** Whether a new connection would no longer arrive here. */
  get isLost(): boolean {
    return IS_FILE && (this.identity === undefined || identityOf(this.path) !== this.identity);
  }

  /** Also takes the path back after it was lost. Open connections stay open. */
  async listen(): Promise<void> {
    this.close();
    if (IS_FILE) {
      mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
      rmSync(this.path, { force: true });
    }
    this.server = createServer(this.accept).listen(this.path);
    if (IS_FILE) this.identity = identityOf(this.path);
    await once(this.server, 'listening');
  }

  close(): void {
    this.server?.close();
    this.server = undefined;
  }
}
