import type { ToolDefinition } from '../contract/calls.ts';
import { stableJson } from '../contract/canonical.ts';
import type { CommandParams } from '../contract/operator.ts';
import type { Approver, Entry } from '../contract/records.ts';
import type { PinView } from '../contract/tools.ts';
import type { Database } from '../store/sqlite.ts';
import { pinsWereLost } from '../store/state.ts';
import { fingerprint } from './fingerprint.ts';

export interface Version {
  definition: ToolDefinition;
  fingerprint: string;
}

interface Pin {
  server: string;
  tool: string;
  pinned?: Version;
  offered?: Version;
  finding?: string;
  keptBlocked: boolean;
}

interface Row {
  server: string;
  tool: string;
  pinned: string | null;
  offered: string | null;
  finding: string | null;
  kept_blocked: number;
}

export interface Listing {
  server: string;
  tools: Version[];
  /** Our own servers change only with our own upgrade or the cell's config. */
  builtin: boolean;
  findingIn(definition: ToolDefinition): string | undefined;
  /** Removes secrets. A definition is stored and shown only without them. */
  conceal(definition: ToolDefinition): ToolDefinition;
  /** Whether another running copy of the server still offers this version. */
  offeredElsewhere(fingerprint: string): boolean;
}

export const versionOf = (definition: ToolDefinition): Version => ({
  definition,
  fingerprint: fingerprint(definition),
});

const LOST = 'The pin store was damaged or lost, so there is nothing to compare this definition with.';
const ONLY_A_SECRET = 'Only a secret in the definition has changed, so the diff shows nothing.';

const keyOf = (server: string, tool: string) => `${server}/${tool}`;
const read = (json: string | null): Version | undefined => (json === null ? undefined : JSON.parse(json));
const written = (version?: Version) => (version ? JSON.stringify(version) : null);

/** Which definition of each tool is trusted, and which waits for an operator. */
export class Pins {
  private readonly pins = new Map<string, Pin>();
  private readonly listedServers: Set<string>;
  private readonly lost: boolean;

  constructor(
    private readonly state: Database,
    private readonly record: (entry: Entry) => void,
    private readonly onchange: () => void,
  ) {
    this.lost = pinsWereLost(state);
    this.listedServers = new Set(state.prepare<[], string>('SELECT name FROM servers').pluck().all());
    for (const row of state.prepare<[], Row>('SELECT * FROM pins').iterate()) {
      const { server, tool } = row;
      this.pins.set(keyOf(server, tool), {
        server,
        tool,
        pinned: read(row.pinned),
        offered: read(row.offered),
        finding: row.finding ?? undefined,
        keptBlocked: row.kept_blocked === 1,
      });
    }
  }

  trusts(server: string, version: Version): boolean {
    return this.pins.get(keyOf(server, version.definition.name))?.pinned?.fingerprint === version.fingerprint;
  }

  pinnedDefinition(server: string, tool: string): ToolDefinition | undefined {
    return this.pins.get(keyOf(server, tool))?.pinned?.definition;
  }

  pinnedTools(server: string): string[] {
    return [...this.pins.values()].filter((pin) => pin.server === server && pin.pinned).map(({ tool }) => tool);
  }

  /** A server's first listing is trusted. After it, whatever is new or changed waits for an operator. */
  observe(listing: Listing): void {
    const { server } = listing;
    const first = !this.listedServers.has(server);
    const changes = listing.tools.flatMap((version) => this.changeFor(listing, version, first) ?? []);
    if (first || changes.length) this.commit(server, changes);
  }

  approve(shown: CommandParams<'approvePin'>, by: Approver): void {
    const { server, tool, offered } = this.waiting(shown);
    this.commit(server, [{ pin: { server, tool, pinned: offered, keptBlocked: false }, event: 'approved', by }]);
  }

  keepBlocked(shown: CommandParams<'keepBlocked'>, by: Approver): void {
    this.commit(shown.server, [{ pin: { ...this.waiting(shown), keptBlocked: true }, event: 'kept_blocked', by }]);
  }

  views(): PinView[] {
    return [...this.pins.values()].map(({ server, tool, pinned, offered, finding, keptBlocked }) => {
      if (!offered) return { server, tool, status: 'pinned', fingerprint: pinned?.fingerprint ?? '' };
      const change = { pinned: pinned?.definition, offered: offered.definition, finding, keptBlocked };
      return { server, tool, status: pinned ? 'changed' : 'new', fingerprint: offered.fingerprint, change };
    });
  }

  private changeFor(listing: Listing, version: Version, first: boolean): Change | undefined {
    const { server } = listing;
    const tool = version.definition.name;
    const { pinned, offered } = this.pins.get(keyOf(server, tool)) ?? {};
    const trusting = (kept: Version): Pin => ({ server, tool, pinned: kept, keptBlocked: false });
    if (pinned?.fingerprint === version.fingerprint) {
      const withdrawn = offered && !listing.offeredElsewhere(offered.fingerprint);
      return withdrawn ? { pin: trusting(pinned), event: 'restored' } : undefined;
    }
    if (!listing.builtin && offered?.fingerprint === version.fingerprint) return undefined;
    // The fingerprint stays that of the definition as it was offered.
    const kept = { fingerprint: version.fingerprint, definition: listing.conceal(version.definition) };
    if (listing.builtin) return { pin: trusting(kept), event: 'pinned' };
    let finding = listing.findingIn(version.definition);
    if (first && this.lost) finding ??= LOST;
    if (pinned && stableJson(pinned.definition) === stableJson(kept.definition)) finding ??= ONLY_A_SECRET;
    if (first && !finding) return { pin: trusting(kept), event: 'pinned' };
    return { pin: { server, tool, pinned, offered: kept, finding, keptBlocked: false }, event: 'quarantined' };
  }

  private waiting({ server, tool, fingerprint }: CommandParams<'approvePin'>): Pin {
    const pin = this.pins.get(keyOf(server, tool));
    if (!pin?.offered) throw new Error(`No definition of ${server}__${tool} is waiting.`);
    if (pin.offered.fingerprint !== fingerprint) throw new Error('The definition changed again. Review the new one.');
    return pin;
  }

  /** Stored first: if that fails, nothing new is trusted. */
  private commit(server: string, changes: Change[]): void {
    this.state.transaction(() => {
      this.state.prepare('INSERT OR IGNORE INTO servers VALUES (?)').run(server);
      const upsert = this.state.prepare('INSERT OR REPLACE INTO pins VALUES (?, ?, ?, ?, ?, ?)');
      for (const { pin } of changes) {
        upsert.run(server, pin.tool, written(pin.pinned), written(pin.offered), pin.finding ?? null, +pin.keptBlocked);
      }
    })();
    this.listedServers.add(server);
    for (const { pin, event, by } of changes) {
      const { tool, finding, offered, pinned } = pin;
      this.pins.set(keyOf(server, tool), pin);
      this.record({
        phase: 'pin',
        event,
        server,
        tool,
        pin: (offered ?? pinned)?.fingerprint,
        reason: finding,
        ...by,
      });
    }
    this.onchange();
  }
}

interface Change {
  pin: Pin;
  event: 'pinned' | 'restored' | 'quarantined' | 'approved' | 'kept_blocked';
  by?: Approver;
}
