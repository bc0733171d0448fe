import pLimit from 'p-limit';
import { expand } from '../../common/variables.ts';
import { type ApprovalSettings, tokenVariables } from '../config/settings/approval.ts';
import type { TelemetrySettings } from '../config/settings/gateway.ts';
import { withSaved } from '../config/variables.ts';
import type { PendingApproval } from '../contract/operator.ts';
import type { LogEntry } from '../contract/records.ts';
import { messageOf } from '../contract/rpc.ts';
import type { Relay } from '../relay/relay.ts';
import type { Feed } from './feed.ts';

interface Exporter {
  observe?(entry: LogEntry): void;
  close(): unknown;
}

interface Owner extends Pick<Relay, 'log' | 'checks' | 'approvals' | 'cell'> {
  readonly feed: Feed;
  readonly operators: { exist: boolean };
  movesRealArm(approval: PendingApproval): boolean;
}

/** All that a host sends off the machine. Each part is loaded only if the config in force asks for it. */
export class Exporters {
  private open: Exporter[] = [];
  private readonly inTurn = pLimit(1);
  private telegramProblem?: string;
  private telemetryProblem?: string;

  constructor(private readonly host: Owner) {
    host.log.listeners.add((entry) => {
      for (const exporter of this.open) exporter.observe?.(entry);
    });
  }

  notices(): string[] {
    return [
      this.telegramProblem && `Telegram approvals are not working: ${this.telegramProblem}`,
      this.telemetryProblem && `Telemetry is not exported: ${this.telemetryProblem}`,
    ].flatMap((notice) => notice ?? []);
  }

  /** Brings them in line with the config in force. Edits take turns, so that no bot has two readers. */
  follow(): Promise<void> {
    return this.inTurn(() => this.reopen());
  }

  async close(): Promise<void> {
    await Promise.all(this.open.splice(0).map((exporter) => exporter.close()));
  }

  private async reopen(): Promise<void> {
    await this.close();
    const { approval, telemetry } = this.host.checks.config.settings;
    this.telegramProblem = undefined;
    this.telemetryProblem = telemetry && (await this.openTelemetry(telemetry).then(() => undefined, messageOf));
    this.host.feed.changed('notices');
    if (approval.channel === 'telegram') await this.openTelegram(approval);
  }

  private async openTelemetry(settings: TelemetrySettings): Promise<void> {
    const { exportTelemetry } = await import('./telemetry.ts');
    const headers = expand(settings.headers, withSaved(process.env, [settings.headers]));
    this.open.push(exportTelemetry({ ...settings, headers }));
  }

  private async openTelegram(settings: ApprovalSettings): Promise<void> {
    const { approvals, log, feed } = this.host;
    const report = (problem: string | undefined) => {
      if (problem === this.telegramProblem) return;
      this.telegramProblem = problem;
      log.append({ phase: 'system', event: problem ? 'telegram_failed' : 'telegram_recovered', detail: problem });
      feed.changed('notices');
    };
    const token = tokenVariables(settings)
      .map((name) => process.env[name])
      .find(Boolean);
    if (!token) return report(`${tokenVariables(settings)[0]} is not set where the host was started.`);
    const { TelegramChannel } = await import('../approval/telegram.ts');
    this.open.push(
      new TelegramChannel(settings, token, {
        approvals,
        report,
        needsSignIn: (approval) => this.host.operators.exist || this.host.movesRealArm(approval),
        pictureOf: (approval) => this.pictureOf(approval),
      }),
    );
  }

  private async pictureOf({ builtin, preview }: PendingApproval): Promise<Uint8Array | undefined> {
    if (!builtin || !preview?.payload) return undefined;
    return (await this.host.cell?.command({ command: 'picture', digest: preview.digest }, 'telegram')) as Uint8Array;
  }
}
