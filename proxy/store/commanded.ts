import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../common/latch.ts';

/** The outside servers whose robots were told to move, and not seen to stop since. It outlasts a host that dies. */
export class Commanded {
  private readonly file: string;
  private readonly servers = new Set<string>();

  constructor(stateDir: string) {
    this.file = join(stateDir, 'commanded');
    if (existsSync(this.file))
      for (const name of readFileSync(this.file, 'utf8').split('\n')) if (name) this.servers.add(name);
  }

  has(server: string): boolean {
    return this.servers.has(server);
  }

  add(server: string): void {
    this.servers.add(server);
    this.store();
  }

  delete(...servers: string[]): void {
    if (servers.filter((server) => this.servers.delete(server)).length) this.store();
  }

  get names(): string[] {
    return [...this.servers];
  }

  private store(): void {
    attempt(() => writeFileSync(this.file, this.names.join('\n')));
  }
}

export const notTold = (server: string): string =>
  `The server "${server}" is not running, so its robot was not told to stop.`;
