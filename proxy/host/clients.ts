import type { ClientRef, ConsoleState } from '../contract/operator.ts';
import type { Transport } from '../contract/rpc.ts';
import { ClientHistory } from '../policy/history.ts';
import { type Client, type Relay, refOf } from '../relay/relay.ts';
import { Session, type SessionOptions } from '../relay/session.ts';

export interface Admission extends Partial<Pick<SessionOptions, 'env' | 'subject' | 'warn' | 'onservers'>> {
  history?: ClientHistory;
  onclose?(): void;
}

/** The agents that are connected. */
export class Clients {
  readonly sessions = new Set<Session>();
  private admitted = 0;

  constructor(
    private readonly relay: Relay,
    private readonly onchange: () => void,
  ) {}

  list(): ConsoleState['clients'] {
    return [...this.sessions].map(({ client }) => ({ ...refOf(client), taint: client.history.taint }));
  }

  /** Serves MCP to an agent. Nothing on this transport can reach the operator's commands. */
  admit(transport: Transport, admission: Admission = {}): Session {
    const { env = process.env, history = new ClientHistory(), onclose, ...options } = admission;
    const client = { id: `c${++this.admitted}`, name: 'connecting', number: 1, history };
    const ontaint = () => this.onchange();
    history.taintWatchers.add(ontaint);
    const session: Session = new Session(this.relay, transport, {
      client,
      ...options,
      env,
      onchange: () => {
        if (session.peer.closed) {
          history.taintWatchers.delete(ontaint);
          this.left(session);
          onclose?.();
        } else client.number = this.freeNumberFor(client);
        this.onchange();
      },
    });
    this.sessions.add(session);
    return session;
  }

  private left(session: Session): void {
    const isTheirs = ({ client }: { client: ClientRef }) => client.id === session.client.id;
    this.sessions.delete(session);
    this.relay.grants.end(({ grant }) => isTheirs(grant), 'its client left');
    this.relay.approvals.forgetLapsed(isTheirs);
  }

  private freeNumberFor({ id, name }: Client): number {
    const taken = new Set(this.list().flatMap((other) => (other.id !== id && other.name === name ? other.number : [])));
    let number = 1;
    while (taken.has(number)) number++;
    return number;
  }
}
