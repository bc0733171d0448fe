import type { Command, CommandInput, CommandResult, ConsoleState, OperatorEvents } from './operator.ts';
import type { SignedIn } from './operators.ts';
import { type Message, messageOf, Peer, type Transport } from './rpc.ts';
import { refuseOlderHost } from './version.ts';

export interface OperatorListener {
  /** Hears whether the sign-in that `join` named still holds. */
  joined?(signedIn: SignedIn | undefined): void;
  state?(state: ConsoleState): void;
  telemetry?(telemetry: object): void;
  /** With why no host could be started, if that is why. */
  closed?(why?: string): void;
}

export const noHost = (error: unknown): Message => ({
  jsonrpc: '2.0',
  method: 'noHost',
  params: { why: messageOf(error) },
});

/** The operator's end of the channel, over any transport. It mirrors the host's state. */
export class OperatorClient {
  private readonly peer: Peer;
  private mirror?: { seq: number; state: ConsoleState };
  /** Events can overtake the code that awaits the snapshot. */
  private readonly early: OperatorEvents['changed'][] = [];

  constructor(
    transport: Transport,
    private readonly listener: OperatorListener = {},
  ) {
    let why: string | undefined;
    this.peer = new Peer(transport, {
      notification: (method, params) => {
        if (method === 'changed') this.apply(params as OperatorEvents['changed']);
        else if (method === 'telemetry') listener.telemetry?.(params);
        else if (method === 'noHost') ({ why } = params as OperatorEvents['noHost']);
      },
      closed: () => listener.closed?.(why),
    });
  }

  async join(options: CommandInput<'hello'>): Promise<ConsoleState> {
    const snapshot = await this.send('hello', options);
    refuseOlderHost(snapshot.version);
    this.mirror = snapshot;
    this.listener.joined?.(snapshot.signedIn);
    this.listener.state?.(this.mirror.state);
    for (const event of this.early.splice(0)) this.apply(event);
    return this.mirror.state;
  }

  send<Name extends Command>(command: Name, params: CommandInput<Name>): Promise<CommandResult<Name>> {
    return this.peer.request(command, params);
  }

  close(): void {
    this.peer.close();
  }

  private apply(event: OperatorEvents['changed']): void {
    if (!this.mirror) {
      this.early.push(event);
    } else if (event.seq === this.mirror.seq + 1) {
      const { state } = this.mirror;
      const known = (id: string) => state.approvals.filter((approval) => approval.id === id);
      const approvals = event.patch.approvals?.flatMap((given) => (typeof given === 'string' ? known(given) : given));
      this.mirror = { seq: event.seq, state: { ...state, ...event.patch, approvals: approvals ?? state.approvals } };
      this.listener.state?.(this.mirror.state);
    } else {
      // A mirror with a hole in it must not be decided from.
      this.close();
    }
  }
}
