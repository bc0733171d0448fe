import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer, type Server, type Socket } from 'node:net';
import { dirname } from 'node:path';

/**
 * Windows has named pipes instead, whose names all users share. So a listener takes a new name that nobody can guess,
 * and notes it, with its process, in the file where the socket would be. Only this user can write in that folder.
 */
const PIPES = process.platform === 'win32' ? '\\\\.\\pipe\\' : undefined;

/** What to connect to, if anything. A pipe's name is free for anyone to take once its listener has died. */
export function addressOf(path: string, pipes = PIPES): string | undefined {
  if (!pipes) return path;
  try {
    const { pipe, pid } = JSON.parse(readFileSync(path, 'utf8'));
    // This throws for another user's process too.
    process.kill(pid, 0);
    return pipe;
  } catch {
    return undefined;
  }
}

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
    private readonly pipes = PIPES,
  ) {}

  /** Whether a new connection would no longer arrive here. */
  get isLost(): boolean {
    return this.identity === undefined || identityOf(this.path) !== this.identity;
  }

  /** Also takes the path back after it was lost. Open connections stay open. */
  async listen(): Promise<void> {
    this.close();
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    rmSync(this.path, { force: true });
    const pipe = this.pipes && `${this.pipes}interlock-${randomUUID()}`;
    // The name is taken by the time that this returns, and so before anyone can read it.
    this.server = createServer(this.accept).listen(pipe ?? this.path);
    if (pipe) writeFileSync(this.path, JSON.stringify({ pipe, pid: process.pid }), { mode: 0o600 });
    this.identity = identityOf(this.path);
    await once(this.server, 'listening');
  }

  close(): void {
    if (this.pipes && !this.isLost) rmSync(this.path, { force: true });
    this.server?.close();
    this.server = undefined;
  }
}
