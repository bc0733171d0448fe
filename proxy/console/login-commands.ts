import { expand } from '../../common/variables.ts';
import { HOW_TO_ACCEPT } from '../config/accepted.ts';
import { loginFor, saveLogin } from '../config/logins.ts';
import { fillerFor } from '../config/variables.ts';
import type { loginCommands } from '../contract/login.ts';
import { messageOf } from '../contract/rpc.ts';
import type { Host } from '../host/host.ts';
import { outboundFetch } from '../transports/outbound-fetch.ts';
import type { CommandHandlers, OperatorConnection } from './operator-connection.ts';

export function loginHandlers(host: Host, operator: OperatorConnection): CommandHandlers<keyof typeof loginCommands> {
  const attempts = new Map<string, { cancel: AbortController; done?: Promise<void> }>();
  operator.signal.addEventListener('abort', () => {
    for (const { cancel } of attempts.values()) cancel.abort();
  });

  function remote(server: string) {
    const settings = host.checks.config.settings.servers[server];
    if (!settings?.url) {
      const hint = host.edit ? ` The file has an edit that is not in force. ${HOW_TO_ACCEPT}` : '';
      throw new Error(`The config has no server "${server}" with a url.${hint}`);
    }
    const env = host.servers.environmentOf(server);
    return { settings, env, url: fillerFor(settings, env)(settings.url) };
  }

  return {
    async beginLogin({ server }) {
      const by = operator.authorise();
      const { settings, env, url } = remote(server);
      const headers = expand(settings.headers, env);
      if (new Headers(headers).has('authorization'))
        throw new Error(`"${server}" has an Authorization header in the config. Remove it to log in instead.`);
      const { port, ...words } = settings.oauth ?? {};
      const cancel = new AbortController();
      attempts.get(server)?.cancel.abort();
      attempts.set(server, { cancel });
      const { beginLogin } = await import('../transports/oauth.ts');
      const registration = { ...expand(words, env), port };
      const begun = await beginLogin({ url, headers, registration }, outboundFetch(env), cancel.signal).catch((error) =>
        Promise.reject(new Error(host.checks.scrub(messageOf(error)))),
      );
      const done = begun.done.then((login) => {
        host.log.append({ phase: 'system', event: 'server_logged_in', server, ...by });
        saveLogin(url, login);
        host.servers.loginChanged(server);
      });
      // `finishLogin` reports a failure, if anyone still asks.
      done.catch(() => {});
      if (!cancel.signal.aborted) attempts.set(server, { cancel, done });
      // The app's page may open no window.
      if (operator.channel === 'desktop') (await import('open')).default(begun.address).catch(() => {});
      return { address: begun.address };
    },
    finishLogin: ({ server }) => attempts.get(server)?.done ?? Promise.reject(new Error('No login has begun.')),
    logOut({ server }) {
      const { url } = remote(server);
      if (!loginFor(url)) throw new Error(`There is no login for "${server}".`);
      saveLogin(url, undefined);
      host.log.append({ phase: 'system', event: 'server_logged_out', server, ...operator.who() });
      host.servers.loginChanged(server);
    },
  };
}
