/** The hosts and folders that a call may name. */
import { dirname, isAbsolute } from 'node:path';
import { domainToASCII } from 'node:url';
import type { Config } from '../config/load.ts';
import type { Decision } from '../contract/calls.ts';
import type { Argument } from '../guard/arguments.ts';
import { looksLikePath, MAX_PATH, realPath, staysWithin } from '../guard/paths.ts';
import { spellings } from '../guard/scan.ts';
import { citing, type Profile, type Target } from './profile.ts';

const EMBEDDED_URL = /:\/\/(?<=([a-z][a-z\d+.-]{0,31}):\/\/)([^\s/?#"<>`]*)/gi;
const WEB_SCHEME = /^(?:https?|wss?|ftps?)$/i;
const UNREADABLE = '(unreadable)';

function hostOf(authority: string): string {
  // Parsers disagree about a backslash, so it could name one host here and another at the server.
  if (authority.includes('\\') || !URL.canParse(`http://${authority}`)) return UNREADABLE;
  return new URL(`http://${authority}`).hostname.replace(/\.$/, '');
}

const SCHEME = /^\s*[a-z][a-z\d+.-]{0,31}:\/\//i;

/** The host that a URL parser finds in the whole text, which may hold spaces and quotes before an `@`. */
export function parsedHost(text: string): string[] {
  const url = /^[\0- ]*[hwf][a-z\t\r\n]+:/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  return url && WEB_SCHEME.test(url.protocol.slice(0, -1)) ? [hostOf(url.host.replace(/[,;)'!*]{1,8}$/, ''))] : [];
}

/** In prose and in commands, punctuation follows a URL. With more of a domain after it, it is part of the host. */
const withoutPunctuation = (authority: string) =>
  /@|^[^,;)'!|*]*[,!*][\w,!*-]*\.[a-z\d]/i.test(authority)
    ? authority
    : authority.replace(/[,;)'!|*].*|\](?<!\[.{0,49}).*/, '');

export function hostsIn(text: string, isAddress: boolean, webOnly: boolean): string[] {
  const hosts: string[] = [];
  if (!isAddress && !text.includes(':')) return hosts;
  for (const [, scheme = '', authority = ''] of text.matchAll(EMBEDDED_URL)) {
    if (authority === '' || (webOnly && !WEB_SCHEME.test(scheme))) continue;
    hosts.push(hostOf(withoutPunctuation(authority)));
  }
  // A URL parser also takes `http:host`, `http:///host`, and tabs or line breaks anywhere.
  const whole = (isAddress ? text : text.trimStart().slice(0, MAX_PATH)).replace(/[\t\r\n]/g, isAddress ? '' : ' ');
  const loose = /^[\0- ]*(?:https?|wss?|ftp):[/\\]*([^/?# ]+)/i.exec(whole)?.[1];
  if (loose && (isAddress || !SCHEME.test(whole) || hosts.length === 0)) hosts.push(hostOf(loose));
  const bare = isAddress && !webOnly && !loose && !SCHEME.test(whole) && /^\s*(?:\/\/)?([^/?#\s]+)/.exec(whole)?.[1];
  if (bare && !/^(?:file|data|about):|^\.+$/i.test(bare)) hosts.push(hostOf(bare));
  return hosts;
}

export function domainMatcher(domain: string): (host: string) => boolean {
  if (domain === '*') return () => true;
  if (domain.startsWith('*.')) return (host) => host.endsWith(`.${domainToASCII(domain.slice(2))}`);
  const exact = hostOf(/^[^[].*:|^:/.test(domain) ? `[${domain}]` : domain);
  return (host) => host === exact && host !== UNREADABLE;
}

export class Boundaries {
  private readonly domains?: ((host: string) => boolean)[];

  constructor(private readonly config: Config) {
    this.domains = config.settings.constraints.network?.domains?.map(domainMatcher);
  }

  crossedBy(all: Argument[], target: Target, profile: Profile): Decision | undefined {
    return profile.builtin ? undefined : (this.network(all, target, profile) ?? this.filesystem(all, profile));
  }

  private network(all: Argument[], target: Target, { classes, traits }: Profile): Decision | undefined {
    const { domains } = this;
    if (!domains) return undefined;
    // A link in a file that is being saved goes nowhere.
    const saves = traits.handlesFiles && !classes.includes('NETWORK') && !traits.executes;
    for (const { key, purpose, text } of all) {
      if (saves && purpose === 'document') continue;
      const written = hostsIn(text, purpose === 'address', target.kind === 'resource');
      const encoded = text.includes('%') ? spellings(text).flatMap((one) => hostsIn(one, false, true)) : [];
      const stranger = [...written, ...encoded, ...(purpose === 'document' ? [] : parsedHost(text))].find(
        (host) => !domains.some((allows) => allows(host)),
      );
      if (stranger === undefined) continue;
      const allowed = this.config.settings.constraints.network?.domains;
      return this.refusal('network', `${key} names a host outside the allowed domains`, allowed);
    }
    return undefined;
  }

  private filesystem(all: Argument[], { traits }: Profile): Decision | undefined {
    const given = this.config.settings.constraints.filesystem?.roots;
    if (!given || all.every(({ paths }) => paths.length === 0)) return undefined;
    // Resolved for each call, since a root may be made, or linked, after start-up.
    const roots = given.map((root) => realPath(root, dirname(this.config.path)));
    const isInside = (path: string) => staysWithin(path, roots, traits.base);
    for (const { key, purpose, paths } of all) {
      const isPlainPath = (word: string) => (looksLikePath(word) || word.includes('../')) && word !== '/dev/null';
      if ((purpose === 'command' ? paths.filter(isPlainPath) : paths).every(isInside)) continue;
      const start =
        purpose === 'path' && !paths.every(isAbsolute) ? ` (a relative path starts from ${traits.base})` : '';
      return this.refusal('filesystem', `${key} leads outside the allowed folders${start}`, roots);
    }
    return undefined;
  }

  private refusal(boundary: string, problem: string, allowed: string[] = []): Decision {
    const reason = `The argument ${problem}. Stay within: ${allowed.join(', ') || 'none is allowed'}.`;
    return { action: 'deny', code: 'boundary_violated', reason, ...citing(this.config, ['constraints', boundary]) };
  }
}
