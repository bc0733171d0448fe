import { setTimeout as delay } from 'node:timers/promises';
import { type JsonObject, messageOf } from '../contract/rpc.ts';
import { LISTINGS, type ListMethod } from '../revisions/protocol.ts';
import { flawIn } from './listed-items.ts';
import { exposedName, mayBeAdjusted } from './names.ts';
import type { Relay } from './relay.ts';
import type { Upstream } from './upstream.ts';

/** Many clients list only once, so a listing waits this long for a server that is starting or slow. */
const LISTING_PATIENCE_MS = 5000;

const schemeOf = (uri: unknown) => String(uri).split(':', 1)[0];

/** What one client can see, and which server each name leads to. No server can take another's name. */
export class Directory {
  private readonly since = performance.now();
  private readonly listings = new WeakMap<Upstream, Partial<Record<ListMethod, JsonObject[]>>>();
  private readonly byLongestPrefix: Upstream[];

  constructor(
    private readonly relay: Relay,
    readonly servers: Upstream[],
  ) {
    this.byLongestPrefix = servers.filter(({ prefix }) => prefix).sort((a, b) => b.prefix.length - a.prefix.length);
  }

  /** Waits for the servers to start: briefly once one is up, since it should not wait for the others. */
  async started(patienceMs: number): Promise<void> {
    const attempts = this.servers.flatMap(({ starting }) => starting ?? []);
    if (attempts.length === 0) return;
    if (attempts.length === this.servers.length) await Promise.race(attempts);
    await within(this.since + patienceMs - performance.now(), Promise.all(attempts));
  }

  /** A prefix belongs to its server, whether or not that is up. */
  prefixOwner(name: string): Upstream | undefined {
    return this.byLongestPrefix.find(({ prefix }) => name.startsWith(prefix));
  }

  /** Among servers without a prefix, a name stays with the first that had it pinned, even while that is down. */
  toolOwner(name: string): Upstream | undefined {
    const owner = this.prefixOwner(name);
    if (owner) return owner;
    const bare = this.servers.filter(({ prefix }) => !prefix);
    if (bare.length <= 1) return bare[0];
    const { pins } = this.relay;
    const pinned = (server: Upstream) =>
      pins.pinnedDefinition(server.name, name) ??
      (mayBeAdjusted(name) && pins.pinnedTools(server.name).some((tool) => exposedName('', tool) === name));
    return bare.find(pinned) ?? bare.find(({ tools }) => tools.has(name));
  }

  async tools(): Promise<JsonObject[]> {
    const running = this.servers.filter(({ channel, settings }) => channel && !settings.builtin);
    await Promise.all([
      this.started(LISTING_PATIENCE_MS),
      within(LISTING_PATIENCE_MS, Promise.all(running.map((server) => server.relist()))),
    ]);
    const { pins, checks } = this.relay;
    return this.servers.flatMap((server) =>
      [...server.tools]
        .filter(([name, tool]) => pins.trusts(server.name, tool) && this.toolOwner(name) === server)
        .flatMap(([name, { definition }]) =>
          presented(server, 'tools/list', definition, () => ({ ...checks.expose(server.name, definition), name })),
        ),
    );
  }

  async prompts(): Promise<JsonObject[]> {
    return [...(await this.promptTable())].flatMap(([name, { server, item }]) =>
      presented(server, 'prompts/list', item, () => this.relay.checks.scrub({ ...item, name })),
    );
  }

  async resources(method: 'resources/list' | 'resources/templates/list'): Promise<JsonObject[]> {
    const listed = await this.gather(method, this.servers);
    const unique = firstByKey(listed, ({ item }) => String(item[LISTINGS[method].id]));
    return [...unique.values()].flatMap(({ server, item }) =>
      presented(server, method, item, () => this.relay.checks.scrub(item)),
    );
  }

  async prompt(name: string): Promise<{ server: Upstream; name: string } | undefined> {
    const owner = this.prefixOwner(name);
    await owner?.starting;
    const found = (await this.promptTable(owner ? [owner] : this.servers)).get(name);
    return found && { server: found.server, name: String(found.item.name) };
  }

  /** Takes a resource's URI, or a template's. */
  async resourceOwner(uri: string): Promise<Upstream | undefined> {
    const known = await this.claimant(uri);
    if (known) return known;
    await Promise.all([this.resources('resources/list'), this.resources('resources/templates/list')]);
    // A tool's result may link to a resource that no listing has.
    const candidates = this.servers.filter((server) => server.offers('resources') && !server.settings.builtin);
    const alike = candidates.filter((server) =>
      this.listings.get(server)?.['resources/list']?.some((item) => schemeOf(item.uri) === schemeOf(uri)),
    );
    return (await this.claimant(uri)) ?? [candidates, alike].find(({ length }) => length === 1)?.[0];
  }

  private async claimant(uri: string): Promise<Upstream | undefined> {
    const { UriTemplate } = await import('@modelcontextprotocol/sdk/shared/uriTemplate.js');
    const fits = ({ uriTemplate }: JsonObject) => {
      try {
        return uriTemplate === uri || new UriTemplate(String(uriTemplate)).match(uri) !== null;
      } catch {
        return false;
      }
    };
    const servers = builtinFirst(this.servers);
    const byListing = (server: Upstream) =>
      this.listings.get(server)?.['resources/list']?.some((item) => item.uri === uri);
    const byTemplate = (server: Upstream) => this.listings.get(server)?.['resources/templates/list']?.some(fits);
    return (
      servers.find((server) => server.settings.builtin && (byListing(server) || byTemplate(server))) ??
      servers.find(byListing) ??
      servers.find(byTemplate)
    );
  }

  private async promptTable(servers = this.servers) {
    const nameOf = ({ server, item }: Listed) => exposedName(server.prefix, String(item.name));
    const listed = await this.gather('prompts/list', servers);
    const rightful = listed.filter((prompt) => (this.prefixOwner(nameOf(prompt)) ?? prompt.server) === prompt.server);
    return firstByKey(rightful, nameOf);
  }

  private async gather(method: ListMethod, servers: Upstream[]): Promise<Listed[]> {
    if (servers === this.servers) await this.started(LISTING_PATIENCE_MS);
    const fetchFrom = async (server: Upstream) => {
      const items = await server.list(method);
      this.listings.set(server, { ...this.listings.get(server), [method]: items });
    };
    await within(LISTING_PATIENCE_MS, Promise.all(servers.map(fetchFrom)));
    return builtinFirst(servers).flatMap((server) =>
      (this.listings.get(server)?.[method] ?? []).map((item) => ({ server, item })),
    );
  }
}

interface Listed {
  server: Upstream;
  item: JsonObject;
}

/** An item as clients see it, or none if it would spoil the listing that it shares with other servers. */
function presented(server: Upstream, method: ListMethod, item: JsonObject, expose: () => JsonObject): JsonObject[] {
  let flaw: string | undefined;
  try {
    const exposed = expose();
    flaw = flawIn(method, exposed);
    if (!flaw) return [exposed];
  } catch (error) {
    flaw = messageOf(error);
  }
  server.leftOut(
    `${JSON.stringify(item[LISTINGS[method].id])} is left out of ${method}, since it is malformed (${flaw}).`,
  );
  return [];
}

const builtinFirst = (servers: Upstream[]) =>
  servers.toSorted((a, b) => Number(!a.settings.builtin) - Number(!b.settings.builtin));

function firstByKey(listed: Listed[], keyOf: (listed: Listed) => string): Map<string, Listed> {
  const table = new Map<string, Listed>();
  for (const one of listed) if (!table.has(keyOf(one))) table.set(keyOf(one), one);
  return table;
}

const within = (ms: number, work: Promise<unknown>) =>
  Promise.race([work, delay(Math.max(ms, 0), undefined, { ref: false })]);
