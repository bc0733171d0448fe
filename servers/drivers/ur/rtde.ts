/** Version 2 of the Real-Time Data Exchange: big-endian packets of a u16 size, a letter and a body. */
import type { Socket } from 'node:net';

const HEADER = 3;

const TYPES = {
  UINT8: { size: 1, read: (body: Buffer, at: number) => body.readUInt8(at) },
  INT32: { size: 4, read: (body: Buffer, at: number) => body.readInt32BE(at) },
  UINT32: { size: 4, read: (body: Buffer, at: number) => body.readUInt32BE(at) },
  /** Only its low half holds any pins. */
  UINT64: { size: 8, read: (body: Buffer, at: number) => body.readUInt32BE(at + 4) },
  VECTOR6D: {
    size: 48,
    read: (body: Buffer, at: number) => Array.from({ length: 6 }, (_, i) => body.readDoubleBE(at + 8 * i)),
  },
};

type Type = keyof typeof TYPES;
/** Under each of our names, the controller's name and type. */
export type Recipe = Record<string, readonly [variable: string, type: Type]>;
export type RecipeValues<Fields extends Recipe> = {
  [Key in keyof Fields]: ReturnType<(typeof TYPES)[Fields[Key][1]]['read']>;
};

export class Rtde {
  private readonly handlers = new Map<string, (body: Buffer) => void>();

  constructor(private readonly socket: Socket) {
    let pending: Buffer = Buffer.alloc(0);
    socket.on('data', (chunk: Buffer) => {
      pending = Buffer.concat([pending, chunk]);
      try {
        while (pending.length >= HEADER && pending.length >= pending.readUInt16BE()) {
          const size = pending.readUInt16BE();
          if (size < HEADER) throw new Error('that is not RTDE');
          const [letter, body] = [pending.toString('latin1', 2, HEADER), pending.subarray(HEADER, size)];
          pending = pending.subarray(size);
          this.handlers.get(letter)?.(body);
        }
      } catch (error) {
        socket.destroy(error as Error);
      }
    });
  }

  /** Returns the controller's version. */
  async greet(): Promise<string> {
    if (!(await this.request('V', Buffer.from([0, 2])))[0]) throw new Error('it does not speak RTDE version 2');
    const version = await this.request('v');
    if (version.length < 12) throw new Error('RTDE gives no version');
    return [0, 4, 8].map((at) => version.readUInt32BE(at)).join('.');
  }

  async subscribe<Fields extends Recipe>(fields: Fields, hertz: number, heard: (values: RecipeValues<Fields>) => void) {
    const frequency = Buffer.alloc(8);
    frequency.writeDoubleBE(hertz);
    await this.setUp('O', fields, frequency);
    const size = Object.values(fields).reduce((sum, [, type]) => sum + TYPES[type].size, 1);
    this.handlers.set('U', (body) => {
      if (body.length !== size) throw new Error(`an RTDE reading has ${body.length} bytes, not ${size}`);
      let at = 1;
      const values = Object.entries(fields).map(([key, [, type]]) => {
        at += TYPES[type].size;
        return [key, TYPES[type].read(body, at - TYPES[type].size)];
      });
      heard(Object.fromEntries(values));
    });
  }

  /** Takes integer inputs for this client alone, and returns the function that sets them, in order. */
  async claim(fields: Recipe): Promise<(...values: number[]) => void> {
    const id = await this.setUp('I', fields);
    return (...values) => {
      const parts = Object.values(fields).map(([, type], index) => {
        const part = Buffer.alloc(TYPES[type].size);
        part.writeUIntBE(values[index] as number, 0, part.length);
        return part;
      });
      this.send('U', Buffer.from([id]), ...parts);
    };
  }

  async start(): Promise<void> {
    if (!(await this.request('S'))[0]) throw new Error('RTDE did not start');
  }

  private async setUp(letter: string, fields: Recipe, ...before: Buffer[]): Promise<number> {
    const wanted = Object.values(fields);
    const reply = await this.request(letter, ...before, Buffer.from(wanted.map(([variable]) => variable).join()));
    const types = reply.toString('latin1', 1).split(',');
    for (const [index, [variable, type]] of wanted.entries()) {
      if (types[index] === 'IN_USE') throw new Error(`another RTDE client or a fieldbus is using ${variable}`);
      if (types[index] !== type) throw new Error(`it has no ${variable}; PolyScope 5.6 or later is needed`);
    }
    return reply.readUInt8();
  }

  private request(letter: string, ...parts: Buffer[]): Promise<Buffer> {
    this.send(letter, ...parts);
    return new Promise((resolve) => this.handlers.set(letter, resolve));
  }

  private send(letter: string, ...parts: Buffer[]): void {
    const packet = Buffer.concat([Buffer.from(`  ${letter}`), ...parts]);
    packet.writeUInt16BE(packet.length);
    this.socket.write(packet);
  }
}
