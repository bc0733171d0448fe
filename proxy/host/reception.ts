import type { Link, Message } from '../contract/rpc.ts';
import type { Session } from '../relay/session.ts';
import { admitAnyRevision } from '../revisions/any-client.ts';
import { type BridgeHello, type HostFlags, WARNING, type Welcome } from './flags.ts';
import type { Host } from './host.ts';

/** Lets bridges in on the agents' socket. */
export class Reception {
  /** A subject's open connections share one history, so that a second connection does not shed its taint. */
  private bySubject: { subject: string; session: Session }[] = [];

  constructor(private readonly host: Host) {}

  greet(link: Link): void {
    link.onmessage = (message) => {
      const { env = {}, flags = {}, subject, routed } = (message?.params ?? {}) as Partial<BridgeHello>;
      const welcome = this.welcome(flags);
      link.send({ jsonrpc: '2.0', id: null, result: welcome });
      if (welcome.error) return link.close();
      const { send } = link;
      if (routed) link.send = (sent, during) => send({ ...sent, during } as Message);
      const warn = (text: string) => send({ jsonrpc: '2.0', method: WARNING, params: { text } });
      admitAnyRevision(link, (admitted) => {
        this.bySubject = this.bySubject.filter(({ session }) => !session.peer.closed);
        const history = this.bySubject.find((known) => known.subject === subject)?.session.client.history;
        const session = this.host.admit(admitted, { env, subject, history, warn });
        if (subject) this.bySubject.push({ subject, session });
      });
    };
  }

  private welcome(asked: HostFlags): Welcome {
    const { host } = this;
    const actual: HostFlags = { ...host.flags, audit: host.log.path, approvalTimeout: host.approvalTimeout };
    for (const [name, value] of Object.entries(asked)) {
      const used = actual[name as keyof HostFlags];
      if (value === used) continue;
      const flag = `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
      return {
        error: `${flag} ${value} contradicts the running host, which uses ${used ?? 'none'}. Close its clients and console first.`,
      };
    }
    const { edit, path } = host.configWatch.view();
    const differs = `${path} differs from the config in force. Accept it in the console, or with \`interlock config accept\`.`;
    const stopTools = Object.entries(host.checks.config.settings.servers)
      .filter(([server]) => host.checks.roleOf({ kind: 'tool', server, name: 'stop' }) === 'stop')
      .map(([server, { prefix }]) => (prefix ? `${server}__stop` : 'stop'));
    return { stopTools, notices: [...(edit ? [differs] : []), ...host.notices()] };
  }
}
