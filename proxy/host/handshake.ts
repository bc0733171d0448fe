import { wholeDigest } from '../config/accepted.ts';
import {
  type BridgeHello,
  type HostFlags,
  type Mark,
  type StopRoute,
  TO_BRIDGE,
  type Welcome,
} from '../contract/handshake.ts';
import { type Message, messageOf, type Transport } from '../contract/rpc.ts';
import { VERSION } from '../contract/version.ts';
import { ClientHistory } from '../policy/history.ts';
import type { Session } from '../relay/session.ts';
import { admitAnyRevision } from '../revisions/any-client.ts';
import type { Host } from './host.ts';

/** Lets bridges in on the agents' socket. */
export class Handshake {
  /** A subject's open connections share one history, so that a second connection does not shed its taint. */
  private bySubject: { subject: string; session: Session }[] = [];

  constructor(private readonly host: Host) {}

  greet(transport: Transport): void {
    transport.onmessage = async (message) => {
      transport.onmessage = undefined;
      const hello = (message?.params ?? {}) as Partial<BridgeHello>;
      const welcome = await this.welcome(hello).catch((error): Welcome => ({ error: messageOf(error) }));
      transport.send({ jsonrpc: '2.0', id: null, result: welcome });
      if (welcome.error) return transport.close();
      const { send } = transport;
      if (hello.routed) transport.send = (sent, during) => send({ ...sent, during } as Message);
      const tell = (method: string, params: object) => send({ jsonrpc: '2.0', method, params } as Message);
      admitAnyRevision(transport, (admitted) => this.admit(admitted, hello, tell));
    };
  }

  private admit(
    transport: Transport,
    hello: Partial<BridgeHello>,
    tell: (method: string, params: object) => void,
  ): void {
    const { env = {}, subject, marks = [] } = hello;
    this.bySubject = this.bySubject.filter(({ session }) => !session.peer.closed);
    const shared = this.bySubject.find((known) => known.subject === subject)?.session.client.history;
    const history = shared ?? new ClientHistory();
    history.restore(marks);
    const remember = (mark: Mark) => tell(TO_BRIDGE.mark, mark);
    if (shared && marks.length === 0) shared.marks().forEach(remember);
    history.watchers.add(remember);
    const session: Session = this.host.clients.admit(transport, {
      env,
      subject,
      history,
      warn: (text) => tell(TO_BRIDGE.warning, { text }),
      onservers: () => tell(TO_BRIDGE.stopRoute, this.stopRouteOf(session)),
      onclose: () => history.watchers.delete(remember),
    });
    if (subject) this.bySubject.push({ subject, session });
  }

  private stopRouteOf({ client }: Session): StopRoute {
    const { checks } = this.host;
    const tools = Object.entries(checks.config.settings.servers)
      .filter(([server]) => checks.roleOf({ kind: 'tool', server, name: 'stop' }) === 'stop')
      .map(([server, { prefix }]) => (prefix ? `${server}__stop` : 'stop'));
    return { tools, by: client.name };
  }

  private async welcome({ flags = {}, accept }: Partial<BridgeHello>): Promise<Welcome> {
    const { host } = this;
    const actual: HostFlags = { ...host.flags, audit: host.log.path, approvalTimeout: host.approvalTimeout };
    for (const [name, value] of Object.entries(flags)) {
      const used = actual[name as keyof HostFlags];
      if (value === used) continue;
      const flag = `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
      throw new Error(
        `${flag} ${value} contradicts the running host, which uses ${used ?? 'none'}. Close its clients and console first.`,
      );
    }
    await host.followConfig();
    if (accept && accept !== wholeDigest(host.configWatch.accepted)) {
      if (host.operators.exist)
        throw new Error('This config has named operators, so only one of them can accept an edit.');
      await host.acceptConfig(accept, { approver: 'run --accept' });
    }
    return { version: VERSION, notices: [host.edit?.note ?? [], host.notices()].flat() };
  }
}
