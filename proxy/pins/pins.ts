import type { ToolDefinition } from '../contract/calls.ts';
import { stableJson } from '../contract/canonical.ts';
import type { CommandParams } from '../contract/operator.ts';
import type { Approver, LogEntry } from '../contract/records.ts';
import { CHANGE_KINDS, type PinChange, type PinView } from '../contract/tools.ts';
import type { Database } from '../store/sqlite.ts';
import { pinsWereLost } from '../store/state.ts';
import { type Abilities, belongsTo, joined } from './audience.ts';
import type { Version } from './fingerprint.ts';
import { meanTheSame } from './meaning.ts';
import { type Pin, PinStore } from './pin-store.ts';
import { gainsOf, kindOf } from './widening.ts';

export interface ServerListing {
  server: string;
  tools: Version[];
  /** Of the client that these tools were listed for. */
  abilities: Abilities;
  /** Our own servers change only with our own upgrade or the cell's config. */
  builtin: boolean;
  findingIn(definition: ToolDefinition): string | undefined;
  /** Removes secrets. A definition is stored and shown only without them. */
  conceal(definition: ToolDefinition): ToolDefinition;
  /** Whether another running copy of the server still offers this version. */
  offeredElsewhere(version: Version): boolean;
}

type Shown = CommandParams<'approvePin'>;
type Waiting = Pin & { offered: Version };

interface Update {
  pin: Pin;
  /** Without one, nothing is logged. */
  event?: 'pinned' | 'restored' | 'quarantined' | 'approved' | 'kept_blocked' | 'removed' | 'returned' | 'withdrawn';
  /** The version that the record names, if the pin no longer has it. */
  about?: Version;
}

const LOST = 'The pin store was damaged or lost, so there is nothing to compare this definition with.';
const ONLY_A_SECRET = 'Only a secret in the definition has changed, so the diff shows nothing.';

const isWaiting = (pin?: Pin): pin is Waiting => pin?.offered !== undefined;

/** The pin with nothing waiting. */
const trusting = ({ server, tool, audience }: Pin, pinned?: Version): Pin => ({
  server,
  tool,
  audience,
  pinned,
  keptBlocked: false,
});

const approval = (pin: Waiting): Update => ({ pin: trusting(pin, pin.offered), event: 'approved' });

/** A definition that an earlier release quarantined for its spelling alone still waits for an operator. */
const accepts = ({ pinned, offered }: Pin, version: Version): boolean =>
  pinned !== undefined && offered?.fingerprint !== version.fingerprint && meanTheSame(pinned, version);

/** Which definition of each tool is trusted, and which waits for an operator. */
export class Pins {
  private readonly store: PinStore;
  private readonly lost: boolean;
  private readonly changes = new WeakMap<Pin, PinChange>();

  constructor(
    state: Database,
    private readonly record: (entry: LogEntry) => void,
    private readonly onchange: () => void,
  ) {
    this.lost = pinsWereLost(state);
    this.store = new PinStore(state);
  }

  trusts(server: string, version: Version): boolean {
    return this.pinOf(server, version) !== undefined;
  }

  /** The fingerprint under which this version is trusted, if it is. */
  pinOf(server: string, version: Version): string | undefined {
    const pin = this.store.get(server, version.definition.name);
    return pin && accepts(pin, version) ? pin.pinned?.fingerprint : undefined;
  }

  /** Whether this is still the tool's pin, with no other version waiting. */
  stands({ server, tool, pin }: { server: string; tool: string; pin: string }): boolean {
    const { pinned, offered } = this.store.get(server, tool) ?? {};
    return pinned?.fingerprint === pin && !offered;
  }

  pinnedDefinition(server: string, tool: string): ToolDefinition | undefined {
    return this.store.get(server, tool)?.pinned?.definition;
  }

  /** Removed tools too: a server cannot shed what it is known for, such as driving a robot, by hiding a tool. */
  pinnedTools(server: string): string[] {
    return this.store.of(server).flatMap(({ tool, pinned }) => (pinned ? tool : []));
  }

  /** The pinned definitions of the tools that have not been removed. */
  presentDefinitions(server: string): ToolDefinition[] {
    return this.store
      .of(server)
      .flatMap(({ pinned, absence }) => (pinned && absence !== 'removed' ? pinned.definition : []));
  }

  /** A server's first listing is trusted. After it, whatever is new or changed waits for an operator. */
  observe(listing: ServerListing): void {
    const { server, abilities } = listing;
    const first = !this.store.knows(server);
    const updates = listing.tools.flatMap((version) => {
      const tool = version.definition.name;
      const known = this.store.get(server, tool) ?? { server, tool, keptBlocked: false, audience: [] };
      const audience = joined(known.audience, abilities);
      const pin = audience === known.audience && !known.absence ? known : { ...known, audience, absence: undefined };
      const update = this.updateFor(pin, version, listing, first);
      if (update || pin === known) return update ?? [];
      return { pin, event: known.absence === 'removed' ? ('returned' as const) : undefined };
    });
    if (first || updates.length) this.commit(updates, { listed: server });
  }

  /** Notes the tools that no running copy offers, although a client with these abilities should see them. */
  observeAbsences(server: string, abilities: Abilities, offered: Set<string>): void {
    const updates = this.store.of(server).flatMap((pin): Update | [] => {
      if (offered.has(pin.tool) || pin.absence) return [];
      // Earlier releases did not store which clients a tool was offered to.
      const unknown = pin.audience.length === 0;
      if (!unknown && !belongsTo(pin.audience, abilities)) return [];
      if (!pin.pinned) return { pin: trusting(pin), event: 'withdrawn', about: pin.offered };
      if (unknown) return { pin: { ...pin, absence: 'unlisted' } };
      return { pin: { ...trusting(pin, pin.pinned), absence: 'removed' }, event: 'removed' };
    });
    if (updates.length) this.commit(updates);
  }

  approve(shown: Shown, by: Approver): void {
    this.commit([approval(this.waiting(shown))], { by });
  }

  /** Approves all of them, or none. */
  approveTogether(shown: Shown[], by: Approver): void {
    const pins = [...new Set(shown.map((one) => this.waiting(one)))];
    for (const pin of pins) {
      const { alone, label } = CHANGE_KINDS[this.changeIn(pin).kind];
      const why = alone ? label.toLowerCase() : pin.keptBlocked && 'kept blocked';
      if (why)
        throw new Error(`${pin.server}__${pin.tool} needs an approval of its own (${why}). Nothing was approved.`);
    }
    this.commit(pins.map(approval), { by });
  }

  keepBlocked(shown: Shown, by: Approver): void {
    this.commit([{ pin: { ...this.waiting(shown), keptBlocked: true }, event: 'kept_blocked' }], { by });
  }

  views(): PinView[] {
    return this.store.all().map((pin) => {
      const { server, tool, pinned, absence } = pin;
      if (!isWaiting(pin)) return { server, tool, status: absence ?? 'pinned', fingerprint: pinned?.fingerprint ?? '' };
      const { fingerprint } = pin.offered;
      return { server, tool, status: pinned ? 'changed' : 'new', fingerprint, change: this.changeIn(pin) };
    });
  }

  private changeIn(pin: Waiting): PinChange {
    const { finding, keptBlocked } = pin;
    const [pinned, offered] = [pin.pinned?.definition, pin.offered.definition];
    const change = this.changes.get(pin) ?? {
      pinned,
      pinnedFingerprint: pin.pinned?.fingerprint,
      offered,
      kind: kindOf(pinned, offered, finding),
      gains: pinned ? gainsOf(pinned, offered) : [],
      finding,
      keptBlocked,
    };
    this.changes.set(pin, change);
    return change;
  }

  private updateFor(pin: Pin, version: Version, listing: ServerListing, first: boolean): Update | undefined {
    const { pinned, offered } = pin;
    if (accepts(pin, version)) {
      const undone = offered && !listing.offeredElsewhere(offered);
      return undone ? { pin: trusting(pin, pinned), event: 'restored' } : undefined;
    }
    if (!listing.builtin && offered && meanTheSame(offered, version)) return undefined;
    // The fingerprint stays that of the definition as it was offered.
    const kept = { fingerprint: version.fingerprint, definition: listing.conceal(version.definition) };
    if (listing.builtin) return { pin: trusting(pin, kept), event: 'pinned' };
    let finding = listing.findingIn(version.definition);
    if (first && this.lost) finding ??= LOST;
    if (pinned && stableJson(pinned.definition) === stableJson(kept.definition)) finding ??= ONLY_A_SECRET;
    if (first && !finding) return { pin: trusting(pin, kept), event: 'pinned' };
    return { pin: { ...trusting(pin, pinned), offered: kept, finding }, event: 'quarantined' };
  }

  private waiting({ server, tool, fingerprint }: Shown): Waiting {
    const pin = this.store.get(server, tool);
    if (!isWaiting(pin)) throw new Error(`No definition of ${server}__${tool} is waiting.`);
    if (pin.offered.fingerprint !== fingerprint)
      throw new Error(`The definition of ${server}__${tool} changed again. Review the new one.`);
    return pin;
  }

  /** Stored first: if that fails, nothing new is trusted. */
  private commit(updates: Update[], { by, listed }: { by?: Approver; listed?: string } = {}): void {
    this.store.save(
      listed === undefined ? [] : [listed],
      updates.map(({ pin }) => pin),
    );
    for (const { pin, event, about = pin.offered ?? pin.pinned } of updates) {
      const { server, tool, finding } = pin;
      if (event) this.record({ phase: 'pin', event, server, tool, pin: about?.fingerprint, reason: finding, ...by });
    }
    this.onchange();
  }
}
