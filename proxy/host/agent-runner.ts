import { MessageChannel, type MessagePort } from 'node:worker_threads';
import type { AgentEvent, Endpoint, Report } from '../../common/agent.ts';
import type { AgentCall, AgentRun, AgentTurn } from '../contract/agent.ts';
import type { ClientRef } from '../contract/operator.ts';
import type { LogEntry } from '../contract/records.ts';
import { messageOf, type Transport } from '../contract/rpc.ts';
import { ClientHistory } from '../policy/history.ts';
import type { Scrub } from '../policy/scrubber.ts';
import { portTransport } from '../transports/port.ts';

/** An MCP client at the other end of `port`. It resolves with its last word. */
export type Agent = (port: MessagePort, report: Report) => Promise<string>;
/** Each task follows up on those before. */
export type AgentFactory = (task: string, endpoint: Endpoint) => Agent;

/** The whole run goes to each console at every change, so it is kept small. The log has the rest. */
const TURNS_KEPT = 200;
const MAX_CALL_TEXT = 1000;
const MAX_WORDS = 10_000;
const PICTURES_KEPT = 40;
const MAX_PICTURE = 4_000_000;
const PICTURE_TYPE = /^image\/(jpeg|png|gif|webp)$/;

const IDLE: AgentRun = { status: 'idle', message: '', turns: [], dropped: 0 };

interface Surroundings {
  /** `key` is what the cell knows the client by. */
  admit(transport: Transport, history: ClientHistory): { client: ClientRef; key: string };
  conceal: Scrub;
  onchange(): void;
}

/** Runs one built-in agent at a time, as a client like any other. */
export class AgentRunner {
  run = IDLE;
  private port?: MessagePort;
  private admitted?: ReturnType<Surroundings['admit']>;
  private cancelled = false;
  private conversation?: AgentFactory;
  /** It lasts as long as the conversation, so that a follow-up does not shed the taint of what the model has read. */
  private history = new ClientHistory();
  /** The log's id of the last call. The agent's own polling of a move comes under others. */
  private callId?: string;
  private readonly pictures = new Map<number, string>();
  private lastId = 0;

  constructor(private readonly host: Surroundings) {}

  requireIdle(): void {
    if (this.port) throw new Error('The built-in agent is already running.');
  }

  clear(): void {
    this.requireIdle();
    this.conversation = undefined;
    this.history = new ClientHistory();
    this.pictures.clear();
    this.update(IDLE);
  }

  runDemo(demo: Agent, prepare: () => Promise<unknown>): Promise<void> {
    this.clear();
    return this.start('demo', demo, prepare);
  }

  /** Without a `fresh` conversation, it follows up. */
  runTask(task: string, endpoint: Endpoint, fresh?: AgentFactory): Promise<void> {
    this.requireIdle();
    if (fresh) this.clear();
    this.conversation ??= fresh;
    if (!this.conversation) throw new Error('That conversation has ended. Start a new one.');
    this.add({ kind: 'task', text: this.shown(task) });
    return this.start('task', this.conversation(task, endpoint));
  }

  /** `stopMoves` is given what the cell knows the agent by, since a move outlasts its client. */
  async cancel(stopMoves: (client: string) => unknown): Promise<void> {
    this.cancelled = true;
    this.port?.close();
    if (this.admitted) await stopMoves(this.admitted.key);
  }

  picture(id: number): string {
    const picture = this.pictures.get(id);
    if (!picture) throw new Error('This picture is not kept.');
    return picture;
  }

  /** Decisions are taken from the log, so that the conversation shows what was decided and not what a model says of it. */
  logged({ client, client_number = 1, call_id, phase, tool, decision, approver, reason }: LogEntry): void {
    const own = this.admitted?.client;
    if (!own || !decision || client !== own.name || client_number !== own.number) return;
    if (phase === 'request' && tool) this.callId ??= call_id;
    if (call_id === this.callId) this.amendCall({ decision: { decision, approver, reason } });
  }

  private async start(job: AgentRun['job'], agent: Agent, prepare?: () => Promise<unknown>): Promise<void> {
    const { port1, port2 } = new MessageChannel();
    this.port = port1;
    this.cancelled = false;
    this.update({ job, status: 'running', message: 'Starting' });
    try {
      await prepare?.();
      // A port that is closed already would never say so.
      if (this.cancelled) throw new Error('Cancelled');
      this.admitted = this.host.admit(portTransport(port1), this.history);
      const text = this.shown(await agent(port2, (event) => this.heard(event)));
      this.add({ kind: 'said', text }, { status: 'succeeded', message: text });
    } catch (error) {
      const text = this.cancelled ? 'The operator ended it.' : this.shown(messageOf(error));
      this.add({ kind: 'failure', text }, { status: 'failed', message: text });
    } finally {
      port1.close();
      this.port = undefined;
      this.admitted = undefined;
    }
  }

  private heard(event: AgentEvent): void {
    if (event.kind === 'call') {
      const [activity, tool] = [this.shown(event.activity, MAX_CALL_TEXT), this.shown(event.tool, MAX_CALL_TEXT)];
      const input = cut(JSON.stringify(this.host.conceal(event.input ?? {})), MAX_CALL_TEXT);
      this.callId = undefined;
      this.add({ kind: 'call', activity, tool, arguments: input }, { message: activity });
    } else if (event.kind === 'result') {
      const failure = event.failure && this.shown(event.failure, MAX_CALL_TEXT);
      const pictures = event.pictures.slice(0, PICTURES_KEPT).map((picture) => this.keep(picture));
      this.amendCall({ result: { text: this.shown(event.text, MAX_CALL_TEXT), failure, pictures } });
      if (failure) this.update({ message: failure });
    } else {
      const text = this.shown(event.text);
      this.add({ kind: event.kind, text }, { message: text });
    }
  }

  private keep({ data, mimeType }: { data: string; mimeType: string }): number {
    const id = ++this.lastId;
    if (PICTURE_TYPE.test(mimeType) && data.length <= MAX_PICTURE)
      this.pictures.set(id, `data:${mimeType};base64,${data}`);
    for (const oldest of [...this.pictures.keys()].slice(0, -PICTURES_KEPT)) this.pictures.delete(oldest);
    return id;
  }

  /** Concealed before it is cut: half a secret would no longer be recognised. */
  private shown(text: string, most = MAX_WORDS): string {
    return cut(this.host.conceal(text), most);
  }

  private add(turn: AgentCall | Omit<Extract<AgentTurn, { text: string }>, 'id'>, more: Partial<AgentRun> = {}): void {
    const all = [...this.run.turns, { ...turn, id: ++this.lastId }];
    const turns = all.slice(-TURNS_KEPT);
    this.update({ ...more, turns, dropped: this.run.dropped + all.length - turns.length });
  }

  private amendCall(change: Partial<AgentCall>): void {
    const last = this.run.turns.at(-1);
    if (last?.kind === 'call' && !last.result) this.update({ turns: this.run.turns.with(-1, { ...last, ...change }) });
  }

  private update(change: Partial<AgentRun>): void {
    this.run = change === IDLE ? IDLE : { ...this.run, ...change };
    this.host.onchange();
  }
}

const cut = (text: string, most: number) => (text.length > most ? `${text.slice(0, most)}…` : text);
