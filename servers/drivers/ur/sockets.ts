import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import type { ArmSession } from '../controller.ts';
import { until } from '../waiting.ts';

const REPLY_SECONDS = 2;

/** A socket that lasts as long as the session, and ends the session if it closes first. */
export async function dial(host: string, port: number, { signal, lost }: Pick<ArmSession, 'signal' | 'lost'>) {
  signal.throwIfAborted();
  const socket = connect({ host, port, noDelay: true });
  signal.addEventListener('abort', () => socket.destroy());
  socket.on('error', lost).on('close', () => lost(new Error(`port ${port} closed`)));
  await once(socket, 'connect', { signal });
  return socket;
}

/** Text commands, each answered in turn. None waits for an earlier one's answer before it is sent. */
export class Dialogue {
  private readonly waiting: ((reply: string) => void)[] = [];

  /** `reply` matches one whole answer at the start of what has come. */
  constructor(
    private readonly socket: Socket,
    reply: RegExp,
  ) {
    let text = '';
    socket.setEncoding('latin1').on('data', (chunk) => {
      text = (text + chunk).slice(-4096);
      for (let found = reply.exec(text); found; found = reply.exec(text)) {
        text = text.slice(found[0].length);
        this.waiting.shift()?.(found[0].trim());
      }
    });
  }

  ask(command: string): Promise<string> {
    this.socket.write(`${command}\n`);
    return this.next();
  }

  async next(): Promise<string> {
    let reply: string | undefined;
    const answered = new Promise<void>((resolve) => {
      this.waiting.push((text) => {
        reply = text;
        resolve();
      });
    });
    await Promise.race([answered, until(() => reply !== undefined || this.socket.destroyed, REPLY_SECONDS)]);
    if (reply === undefined) throw new Error(`port ${this.socket.remotePort} does not answer`);
    return reply;
  }
}
