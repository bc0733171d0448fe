/** Feetech's half-duplex serial bus, as far as an STS3215 needs it. Only the bus's own process may load this. */
import { once } from 'node:events';
import { readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { SerialPort } from 'serialport';
import { advised } from '../cause.ts';

const BAUD = 1_000_000;
const HEADER = Buffer.of(0xff, 0xff);
const BROADCAST = 0xfe;
const SYNC = { read: 0x82, write: 0x83 };
/** The header, the id, the length, the error bits and the checksum. */
const REPLY_OVERHEAD = 6;
/** Six servos answer in 2 ms, and some USB adapters hold their bytes back for 16. */
const REPLY_MS = 25;
/** A process that is ending may hold the port for a moment longer. */
const BUSY = { tries: 10, ms: 100 };
/** The CH343 on the arm's controller board. Other adapters are also in printers and Arduinos, which must not be probed. */
const BOARD = { vendorId: '1a86', productId: '55d3' };

const checksumOf = (bytes: Iterable<number>) => ~[...bytes].reduce((sum, byte) => sum + byte, 0) & 0xff;

export async function findBoards(): Promise<string[]> {
  const ports = await SerialPort.list().catch(() => []);
  return ports
    .filter(
      (port) => port.vendorId?.toLowerCase() === BOARD.vendorId && port.productId?.toLowerCase() === BOARD.productId,
    )
    .map(({ path }) => path);
}

function whyNotOpen(path: string, { message }: Error): Error {
  if (/no such file|not found/i.test(message)) return new Error(`there is no ${path}`);
  if (/permission denied/i.test(message))
    return new Error(`you may not open ${path}: add your user to the dialout group, and log in again`);
  if (!isBusy(message)) return new Error(message);
  return advised(`another program, such as LeRobot or Interlock, has ${path} open`, 'End that program first.');
}

function orNone<Item>(read: () => Item[]): Item[] {
  try {
    return read();
  } catch {
    return [];
  }
}

/** LeRobot takes no lock on the port, so Linux would let both of us command the servos. Other users' processes do not show. */
function isOpenElsewhere(path: string): boolean {
  const [device] = process.platform === 'linux' ? orNone(() => [realpathSync(path)]) : [];
  const others = device ? orNone(() => readdirSync('/proc')).filter((pid) => Number(pid) && +pid !== process.pid) : [];
  return others.some((pid) => {
    const folder = `/proc/${pid}/fd`;
    const open = orNone(() => readdirSync(folder)).flatMap((fd) => orNone(() => [readlinkSync(`${folder}/${fd}`)]));
    // Whatever serves a pty, as socat does, keeps both of its ends.
    return open.includes(device as string) && !open.some((file) => file.endsWith('/ptmx'));
  });
}

const isBusy = (message: string) => /lock port|busy|access denied/i.test(message);

export class Bus {
  /** Set once the port has gone. */
  broken?: Error;
  private received = Buffer.alloc(0);
  private ondata?: () => void;

  private constructor(private readonly port: SerialPort) {
    const end = () => {
      this.broken ??= new Error('its USB cable was unplugged');
    };
    port.on('error', end).on('close', end);
    port.on('data', (chunk: Buffer) => {
      if (!this.ondata) return;
      this.received = Buffer.concat([this.received, chunk]);
      this.ondata();
    });
  }

  static async open(path: string): Promise<Bus> {
    for (let tries = 1; ; tries++) {
      try {
        if (isOpenElsewhere(path)) throw new Error('busy');
        const port = new SerialPort({ path, baudRate: BAUD });
        await once(port, 'open');
        return new Bus(port);
      } catch (error) {
        if (tries === BUSY.tries || !isBusy((error as Error).message)) throw whyNotOpen(path, error as Error);
      }
      await delay(BUSY.ms);
    }
  }

  /** The same registers of each servo that answers. One read at a time. */
  async read(ids: number[], address: number, length: number, mostTries: number): Promise<Map<number, Buffer>> {
    const replies = new Map<number, Buffer>();
    const missing = () => ids.filter((id) => !replies.has(id));
    for (let tries = 0; tries < mostTries && missing().length; tries++) {
      this.received = Buffer.alloc(0);
      this.send(SYNC.read, [address, length, ...missing()]);
      await new Promise<void>((resolve) => {
        // After a stall of our own, the bytes that are waiting get their turn before the timeout does.
        const timer = setTimeout(() => setImmediate(resolve), REPLY_MS);
        this.ondata = () => {
          this.takeReplies(length, replies);
          if (missing().length) return;
          clearTimeout(timer);
          resolve();
        };
      });
      this.ondata = undefined;
    }
    return replies;
  }

  /** Nothing acknowledges it, so whoever writes must read back. */
  write(address: number, bytesById: Map<number, Uint8Array>): void {
    const [first] = bytesById.values();
    if (first)
      this.send(SYNC.write, [address, first.length, ...[...bytesById].flatMap(([id, bytes]) => [id, ...bytes])]);
  }

  close(): Promise<unknown> {
    return new Promise((resolve) => this.port.close(resolve));
  }

  private send(instruction: number, parameters: number[]): void {
    if (this.broken) throw this.broken;
    const body = [BROADCAST, parameters.length + 2, instruction, ...parameters];
    this.port.write(Buffer.of(...HEADER, ...body, checksumOf(body)));
  }

  /** Passes over whatever is not a whole reply of this length. */
  private takeReplies(length: number, replies: Map<number, Buffer>): void {
    const size = length + REPLY_OVERHEAD;
    for (let at = this.received.indexOf(HEADER); at >= 0 && at + size <= this.received.length; ) {
      const body = this.received.subarray(at + HEADER.length, at + size - 1);
      const isWhole = body[1] === length + 2 && checksumOf(body) === this.received[at + size - 1];
      if (isWhole) replies.set(body[0] as number, body.subarray(3));
      this.received = this.received.subarray(at + (isWhole ? size : 1));
      at = this.received.indexOf(HEADER);
    }
  }
}
