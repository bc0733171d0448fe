/** Which hosts a call reaches, and whether the config trusts them. */
import { isAbsolute } from 'node:path';
import type { Config } from '../config/load.ts';
import type { Decision } from '../contract/calls.ts';
import type { JsonObject } from '../contract/rpc.ts';
import { type Argument, argumentsOf } from '../guard/arguments.ts';
import { destinationsOf, isWithin, MAX_PATH } from '../guard/paths.ts';
import { downloadsIn } from '../guard/shell.ts';
import { domainMatcher, hostsIn, parsedHost } from './boundaries.ts';
import type { ClientHistory } from './history.ts';
import { citing, type Profile, type Ruling } from './profile.ts';

/** For `file:`, `data:` and the like. No pattern of hosts but `*` matches it. */
const NO_HOST = 'an address with no host';

function hostsOf(address: string): string[] {
  if (address === '' || address === 'about:blank') return [];
  const hosts = [...hostsIn(address, true, false), ...parsedHost(address)];
  return hosts.length ? hosts : [NO_HOST];
}

const addressedIn = (all: Argument[], { classes }: Profile): string[] =>
  all.flatMap(({ purpose, text }) => {
    if (purpose === 'address') return hostsOf(text);
    return purpose !== 'document' && classes.includes('NETWORK') ? parsedHost(text) : [];
  });

const downloadedIn = (all: Argument[]): string[] =>
  all
    .flatMap(({ purpose, text }) => (purpose === 'command' ? downloadsIn(text) : []))
    .flatMap((operands) => {
      const addresses = operands.filter((word) => /:\/\/|^(?:localhost|127\.0\.0\.1)(?:[:/]|$)/.test(word));
      return addresses.length ? addresses.flatMap(hostsOf) : ['an address that could not be read'];
    });

/** Playwright's server names the page whenever that changes, and each tab in a list. A page cannot remove these lines. */
const PAGE_LINE = /^- (?:Page URL: (.*)|\d+: .*)/gm;

function pagesIn({ content }: JsonObject): string[] {
  return (Array.isArray(content) ? content : [])
    .flatMap((block) => (typeof block?.text === 'string' ? [...block.text.matchAll(PAGE_LINE)] : []))
    .flatMap(
      ([line, page]) =>
        page ??
        line
          .split('](')
          .slice(1)
          .map((rest: string) => rest.split(')', 1)[0]),
    );
}

/** What a shell, git, an editor or an AI client runs or obeys without being told to. */
const STARTUP_FILE =
  /[/\\](?:\.(?:git|husky|ssh|vscode|cursor|claude|codex|config)(?:[/\\]|$)|\.github[/\\]workflows|(?:LaunchAgents|Startup)[/\\]|(?:\.(?:bash_?\w*|z(?:sh\w*|profile|login)|profile|envrc|gitconfig|npmrc|mcp\.json|claude\.json)|claude_desktop_config\.json)$)/i;

export class Trust {
  private readonly hosts: ((host: string) => boolean)[];

  constructor(private readonly config: Config) {
    this.hosts = config.settings.trusted_hosts.map(domainMatcher);
  }

  /** Why this call of a routine tool is not routine, under `mode: ask`. */
  beyondRoutine(all: Argument[], profile: Profile, history: ClientHistory): Ruling | undefined {
    const gate = (why: string): Decision => ({ action: 'gate', reason: why, ...citing(this.config, ['mode']) });
    const { routine, traits } = profile;
    // The server's own folder is often under `.config`, which says nothing about a relative path.
    const isStartup = (path: string) =>
      path.length > MAX_PATH ||
      destinationsOf(path, traits.base).some((place) =>
        STARTUP_FILE.test(isWithin(place, traits.base) && !isAbsolute(path) ? place.slice(traits.base.length) : place),
      );
    // A browser saves a snapshot under the name that it is given.
    if (routine !== 'reads' && all.some(({ paths }) => paths.some(isStartup)))
      return gate('it changes a file that programs run or obey by themselves');
    if (routine === 'edits' && history.taint)
      return { ...gate('it changes data after untrusted content reached this client'), grantable: true };
    const stranger = profile.classes.includes('NETWORK') && this.strangerAmong(addressedIn(all, profile));
    return stranger ? { ...gate('it reaches a host that is not in trusted_hosts'), grantable: true } : undefined;
  }

  /** Nothing if a result may be trusted, and else where it came from, as far as that is known. */
  untrusted(
    server: string,
    profile: Profile,
    args: JsonObject,
    result: JsonObject,
    history: ClientHistory,
  ): { host?: string } | undefined {
    if (!profile.isSource) {
      const mayDownload = profile.traits.executes && this.config.settings.flow?.source_classes?.includes('NETWORK');
      const host = mayDownload && this.strangerAmong(downloadedIn(argumentsOf(args, profile.traits)));
      return host ? { host } : undefined;
    }
    if (!profile.classes.includes('NETWORK')) return {};
    const addressed = addressedIn(argumentsOf(args, profile.traits), profile);
    const pages = profile.drivesBrowser ? pagesIn(result) : [];
    const host = this.strangerAmong([...addressed, ...pages.flatMap(hostsOf)]);
    const { onTrustedPage } = history;
    if (host || this.hosts.length === 0) {
      onTrustedPage.set(server, false);
      return { host };
    }
    if (!profile.drivesBrowser) return addressed.length ? undefined : {};
    // A page can forge a line, so only a navigation brings a browser back. Another client may move a shared one.
    if (addressed.length && pages.length) onTrustedPage.set(server, true);
    const isKnown = onTrustedPage.get(server);
    const isReported = pages.length > 0 && isKnown !== false;
    return isReported || (isKnown && !this.config.settings.servers[server]?.shared) ? undefined : {};
  }

  private strangerAmong(hosts: string[]): string | undefined {
    return hosts.find((host) => !this.hosts.some((trusts) => trusts(host)));
  }
}
