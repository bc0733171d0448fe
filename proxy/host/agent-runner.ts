import { MessageChannel, type MessagePort } from 'node:worker_threads';
import type { AgentRun } from '../contract/operator.ts';
import { type Link, messageOf } from '../contract/rpc.ts';
import { portLink } from '../links/port-link.ts';

/** An MCP client at the other end of `port`. It resolves with its last word. */
export type Agent = (port: MessagePort, report: (message: string) => void) => Promise<string>;

const HISTORY_KEPT = 100;

/** Runs one built-in agent at a time, as a client like any other. */
export class AgentRunner {
  run: AgentRun = { status: 'idle', message: '', history: [] };
  private port?: MessagePort;
  /** What the cell knows it by. */
  private client?: string;
  private cancelled = false;

  constructor(
    private readonly admit: (link: Link) => string,
    private readonly onchange: () => void,
  ) {}

  async start(job: AgentRun['job'], agent: Agent, prepare?: () => Promise<unknown>): Promise<void> {
    if (this.port) throw new Error('The built-in agent is already running.');
    const { port1, port2 } = new MessageChannel();
    this.port = port1;
    this.cancelled = false;
    this.run = { job, status: 'running', message: 'Starting', history: [] };
    this.onchange();
    try {
      await prepare?.();
      // A port that is closed already would never say so.
      if (this.cancelled) throw new Error('Cancelled');
      this.client = this.admit(portLink(port1));
      this.set('succeeded', await agent(port2, (message) => this.set('running', message)));
    } catch (error) {
      this.set('failed', this.cancelled ? 'The operator ended it.' : messageOf(error));
    } finally {
      port1.close();
      this.port = undefined;
      this.client = undefined;
    }
  }

  /** `stopMoves` is given what the cell knows the agent by, since a move outlasts its client. */
  async cancel(stopMoves: (client: string) => unknown): Promise<void> {
    this.cancelled = true;
    this.port?.close();
    if (this.client) await stopMoves(this.client);
  }

  private set(status: AgentRun['status'], message: string): void {
    this.run = { ...this.run, status, message, history: [...this.run.history, message].slice(-HISTORY_KEPT) };
    this.onchange();
  }
}
