import type { Database } from '../store/sqlite.ts';
import type { Audience } from './audience.ts';
import type { Version } from './fingerprint.ts';

export interface Pin {
  server: string;
  tool: string;
  pinned?: Version;
  offered?: Version;
  finding?: string;
  keptBlocked: boolean;
  /** Empty for a pin of an earlier release, until the tool is next listed. */
  audience: Audience;
  absence?: 'removed' | 'unlisted';
}

interface Row {
  server: string;
  tool: string;
  pinned: string | null;
  offered: string | null;
  finding: string | null;
  kept_blocked: number;
  audience: string;
  absence: NonNullable<Pin['absence']> | null;
}

const read = (json: string | null): Version | undefined => (json === null ? undefined : JSON.parse(json));
const written = (version?: Version) => (version ? JSON.stringify(version) : null);

/** The pins in `state.db`, mirrored in memory. */
export class PinStore {
  /** Has each server that has ever listed its tools. */
  private readonly servers = new Map<string, Map<string, Pin>>();

  constructor(private readonly state: Database) {
    for (const name of state.prepare<[], string>('SELECT name FROM servers').pluck().all()) this.toolsOf(name);
    for (const row of state.prepare<[], Row>('SELECT * FROM pins').iterate()) {
      const { server, tool } = row;
      this.toolsOf(server).set(tool, {
        server,
        tool,
        pinned: read(row.pinned),
        offered: read(row.offered),
        finding: row.finding ?? undefined,
        keptBlocked: row.kept_blocked === 1,
        audience: JSON.parse(row.audience),
        absence: row.absence ?? undefined,
      });
    }
  }

  knows(server: string): boolean {
    return this.servers.has(server);
  }

  get(server: string, tool: string): Pin | undefined {
    return this.servers.get(server)?.get(tool);
  }

  of(server: string): Pin[] {
    return [...(this.servers.get(server)?.values() ?? [])];
  }

  all(): Pin[] {
    return [...this.servers.keys()].flatMap((server) => this.of(server));
  }

  /** Saves all or nothing, and marks `servers` as having listed. A pin with no definition is deleted. */
  save(servers: string[], pins: Pin[]): void {
    const { state } = this;
    const isEmpty = ({ pinned, offered }: Pin) => !pinned && !offered;
    state.transaction(() => {
      for (const server of servers) state.prepare('INSERT OR IGNORE INTO servers VALUES (?)').run(server);
      const upsert = state.prepare('INSERT OR REPLACE INTO pins VALUES (?, ?, ?, ?, ?, ?, ?, ?)');
      for (const pin of pins) {
        const { server, tool, pinned, offered, finding = null, absence = null } = pin;
        const audience = JSON.stringify(pin.audience);
        if (isEmpty(pin)) state.prepare('DELETE FROM pins WHERE server = ? AND tool = ?').run(server, tool);
        else upsert.run(server, tool, written(pinned), written(offered), finding, +pin.keptBlocked, audience, absence);
      }
    })();
    for (const server of servers) this.toolsOf(server);
    for (const pin of pins) {
      if (isEmpty(pin)) this.toolsOf(pin.server).delete(pin.tool);
      else this.toolsOf(pin.server).set(pin.tool, pin);
    }
  }

  private toolsOf(server: string): Map<string, Pin> {
    const tools = this.servers.get(server) ?? new Map<string, Pin>();
    this.servers.set(server, tools);
    return tools;
  }
}
