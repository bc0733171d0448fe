import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { STOP_ID } from '../../common/stop.ts';
import { type StatePaths, statePaths } from '../config/locate.ts';
import type { Mark } from '../contract/handshake.ts';
import { type BridgeHello, type StopRoute, TO_BRIDGE, type Welcome } from '../contract/handshake.ts';
import { ErrorCode, isRequestId, type Message, messageOf, refusalResult } from '../contract/rpc.ts';
import { refuseOlderHost } from '../contract/version.ts';
import { type LineWriter, lineWriter, oversizedFailure, readLines } from '../transports/lines.ts';
import { joinHost } from './join.ts';
import { sendStop } from './stop.ts';

export interface BridgeClient {
  /** `answers` is the id, as JSON, of the request that the line ends. */
  send(line: Buffer, answers?: string): void;
  warn(text: string): void;
}

/** The host writes an answer's id first, so the rest need not be parsed unless the id is very long. */
const ANSWER = /^\{"jsonrpc":"2\.0","id":(-?[\d.e+]+|"(?:[^"\\]|\\.)*"),"(result|error)"/;
const ANSWER_HEAD_BYTES = 256;
const REPLAY_ID = 'interlock/replay/';
/** What a new host must be told again. A listing makes it announce changes. */
const SETS_UP = /^(initialize|logging\/setLevel|tools\/list|resources\/(un)?subscribe)$/;
/** What is still answered after the client's input has ended, as when requests are piped in. */
const HARMLESS = /^(initialize|ping|server\/discover)$|\/list$/;

export async function greetHost(configPath: string, hello: BridgeHello, warn: BridgeClient['warn']): Promise<Socket> {
  // A host that is just leaving hangs up without a word.
  for (;;) {
    const socket = (await joinHost(configPath, 'agentSocket', hello.flags)).on('error', () => {});
    socket.write(`${JSON.stringify({ params: hello })}\n`);
    const [line] = await Promise.race([once(socket, 'data'), once(socket, 'end')]).catch(() => []);
    if (!line) continue;
    const { error, version, notices = [] }: Welcome = JSON.parse(line).result;
    try {
      if (error) throw new Error(error);
      refuseOlderHost(version);
    } catch (refusal) {
      socket.destroy();
      throw refusal;
    }
    notices.forEach(warn);
    return socket;
  }
}

/** Carries a client's lines to the config's host. It outlives a host, and joins another with the next request. */
export class Bridge {
  private host?: LineWriter;
  /** Lines that wait for a host. */
  private backlog?: Buffer[];
  private joining?: Promise<void>;
  /** The method of each unanswered request, by its id as JSON. */
  private readonly open = new Map<string, string>();
  /** Open requests that join `setup` if they succeed, so that the host's limits bound it. */
  private readonly settingUp = new Map<string, Message>();
  private readonly setup = new Map<string, Message>();
  private stopRoute?: StopRoute;
  /** The client's history, which a host's end must not wipe. */
  private marks: Mark[] = [];
  private marksKept = 0;
  private readonly paths: StatePaths;
  private left = false;
  private onsettled?: () => void;

  constructor(
    private readonly configPath: string,
    private readonly hello: BridgeHello,
    private readonly client: BridgeClient,
  ) {
    this.paths = statePaths(configPath);
  }

  join(): Promise<void> {
    const replayed = [...this.setup.values()].map((message, index) => lineOf({ ...message, id: REPLAY_ID + index }));
    this.backlog = replayed;
    this.joining = greetHost(this.configPath, { ...this.hello, marks: this.marks }, this.client.warn)
      .then((socket) => this.adopt(socket))
      .finally(() => {
        this.backlog = undefined;
      });
    return this.joining;
  }

  /** Takes a line from the client, with its message if that is already parsed. */
  receive(given: Buffer, message = parsed(given)): void {
    const { id, method, params } = message;
    const line = (method === 'tools/call' && this.stopAhead(message)) || given;
    if (method === 'notifications/cancelled' && isRequestId(params?.requestId))
      this.settled(JSON.stringify(params.requestId));
    if (typeof method === 'string' && isRequestId(id)) {
      this.open.set(JSON.stringify(id), method);
      if (!this.host && !this.backlog) this.rejoin();
      if (SETS_UP.test(method)) this.settingUp.set(JSON.stringify(id), { jsonrpc: '2.0', method, params });
    }
    this.toHost(line);
  }

  /** Stands in for a line of the client's that was too long to keep. */
  receiveOversized(start: string, end: string): void {
    const { failure, isAnswer } = oversizedFailure(start, end);
    if (isAnswer) this.toHost(lineOf(failure));
    else this.toClient(failure);
  }

  /** The client has gone. Cancels its calls, and resolves once every request has an answer. */
  async leave(): Promise<void> {
    const awaited = new Set<string>();
    for (const [id, method] of this.open) {
      const params = { requestId: JSON.parse(id) };
      if (HARMLESS.test(method)) awaited.add(id);
      else this.toHost(lineOf({ jsonrpc: '2.0', method: 'notifications/cancelled', params }));
    }
    await this.joining?.catch(() => {});
    for (const id of awaited) while (this.open.has(id)) await this.nextAnswer();
    this.left = true;
    await this.host?.end();
    while (this.open.size) await this.nextAnswer();
  }

  /** Sends a stop past the host, which may be busy or gone. Returns the call, marked as that same stop. */
  private stopAhead({ id, params }: Partial<Message>): Buffer | undefined {
    if (!params || !this.stopRoute?.tools.includes(params.name as string)) return undefined;
    const stopId = randomUUID();
    void sendStop(this.paths, this.stopRoute.by, stopId);
    const marked = { name: params.name, _meta: { ...Object(params._meta), [STOP_ID]: stopId } };
    return lineOf({ jsonrpc: '2.0', id, method: 'tools/call', params: marked });
  }

  private keep(mark: Mark): void {
    this.marks.push(mark);
    if (this.marks.length < 2 * this.marksKept) return;
    this.marks = this.marks.filter((kept) => !('until' in kept) || kept.until > Date.now());
    this.marksKept = this.marks.length;
  }

  private nextAnswer(): Promise<void> {
    return new Promise((onsettled) => Object.assign(this, { onsettled }));
  }

  private adopt(socket: Socket): void {
    this.host = lineWriter(socket);
    readLines(socket, {
      line: (bytes) => this.fromHost(bytes),
      oversized: (start, end) => this.toClient(oversizedFailure(start, end).failure),
    });
    socket.on('close', () => {
      this.host = undefined;
      const cause = this.left ? 'Your input ended, which cancels open calls' : 'The Interlock host stopped';
      this.failOpen(
        `outcome_unknown: ${cause}, so the call may or may not have run. Check its effect before you repeat it.`,
      );
    });
    for (const line of this.backlog ?? []) this.host.write(line);
  }

  private fromHost(line: Buffer): void {
    const [, leadingId, kind] = ANSWER.exec(line.toString('utf8', 0, ANSWER_HEAD_BYTES)) ?? [];
    const message = leadingId ? undefined : parsed(line);
    const id = leadingId ?? (message?.method ? undefined : JSON.stringify(message?.id));
    if (message?.method === TO_BRIDGE.warning) this.client.warn(String(message.params?.text));
    else if (message?.method === TO_BRIDGE.stopRoute) this.stopRoute = message.params as never;
    else if (message?.method === TO_BRIDGE.mark) this.keep(message.params as Mark);
    else if (!id?.startsWith(`"${REPLAY_ID}`)) this.client.send(line, id);
    if (!id) return;
    if (this.settingUp.size && (kind === 'result' || message?.result)) this.remember(this.settingUp.get(id));
    this.settled(id);
  }

  private remember(request?: Message): void {
    if (!request?.method) return;
    const [method, uri] = [request.method, request.params?.uri];
    if (method === 'resources/unsubscribe') this.setup.delete(`uri ${uri}`);
    else if (method === 'resources/subscribe') this.setup.set(`uri ${uri}`, { ...request, params: { uri } });
    else this.setup.set(method, request);
  }

  private rejoin(): void {
    this.join().catch((error) =>
      this.failOpen(`server_unavailable: Interlock could not start again, so nothing ran. ${messageOf(error)}`),
    );
  }

  private failOpen(text: string): void {
    for (const [id, method] of this.open) {
      // The stateless revision needs `resultType`, and the others ignore it.
      const answer =
        method === 'tools/call'
          ? { result: { ...refusalResult(text), resultType: 'complete' } }
          : { error: { code: ErrorCode.internal, message: text } };
      this.toClient({ jsonrpc: '2.0', id: JSON.parse(id), ...answer });
    }
  }

  private settled(id: string): void {
    this.open.delete(id);
    this.settingUp.delete(id);
    this.onsettled?.();
  }

  private toHost(line: Buffer): void {
    if (this.host) this.host.write(line);
    else this.backlog?.push(line);
  }

  private toClient(answer: Message): void {
    const id = JSON.stringify(answer.id);
    this.client.send(lineOf(answer), id);
    this.settled(id);
  }
}

const lineOf = (message: Message): Buffer => Buffer.from(JSON.stringify(message));

/** The host answers a line that is not a message. */
function parsed(line: Buffer): Partial<Message> {
  try {
    return JSON.parse(line.toString()) ?? {};
  } catch {
    return {};
  }
}
