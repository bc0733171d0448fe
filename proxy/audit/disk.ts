import { statfs } from 'node:fs/promises';
import { dirname } from 'node:path';

/** About four of the log's segments. */
const LOW_MEGABYTES = 250;
const CHECK_MS = 5000;

/** Watches the room that is left for a log. */
export class DiskWatch {
  notice?: string;
  private readonly timer = setInterval(() => void this.check(), CHECK_MS).unref();

  constructor(
    private readonly log: string,
    private readonly onchecked: () => void,
    private readonly lowMegabytes = LOW_MEGABYTES,
  ) {
    void this.check();
  }

  close(): void {
    clearInterval(this.timer);
  }

  private async check(): Promise<void> {
    const folder = dirname(this.log);
    // The log reports a folder that has gone. Some file systems give no size.
    const disk = await statfs(folder).catch(() => undefined);
    const low = disk?.blocks && disk.bavail * disk.bsize < this.lowMegabytes * 1e6;
    this.notice = low
      ? `The log's disk is filling: under ${this.lowMegabytes} MB are free at ${folder}. Once it is full, every call is refused. Free some room, or archive the log and move the archive away.`
      : undefined;
    this.onchecked();
  }
}
