import type { Preview } from '../../common/cell.ts';
import type { Stop, StopRequest } from '../../common/stop.ts';
import type { Grants } from '../approval/grants.ts';
import type { ApprovalQueue } from '../approval/queue.ts';
import type { AuditLog } from '../audit/log.ts';
import type { Decision } from '../contract/calls.ts';
import type { CellHandle } from '../contract/cell.ts';
import type { ClientRef } from '../contract/operator.ts';
import type { Caller, JsonObject } from '../contract/rpc.ts';
import type { Pins } from '../pins/pins.ts';
import type { Checks, ClientHistory, Target } from '../policy/checks.ts';
import type { ServerPool } from './pool.ts';

/** What all sessions share. `checks` and `cell` are replaced when an edited config is accepted. */
export interface Relay {
  readonly checks: Checks;
  readonly cell?: CellHandle;
  readonly log: AuditLog;
  readonly pins: Pins;
  readonly approvals: ApprovalQueue;
  readonly grants: Grants;
  readonly servers: ServerPool;
  readonly robots: {
    mayMove(server: string, tool: string): boolean;
    calling(server: string, tool: string, actuates: boolean): void;
  };
  readonly approvalTimeout: number;
  readonly edit?: ConfigEdit;
  readonly stop: Stop | null;
  requestStop(request: StopRequest): Promise<void>;
}

/** The config's file, while it differs from the accepted config. A call must pass both. */
export interface ConfigEdit {
  /** Absent if the file cannot be read. */
  checks?: Checks;
  holdsMotion: boolean;
  /** That the file differs, and how to accept it. Each refusal ends with this. */
  note: string;
}

/** Its `name` is what it calls itself, and its token's subject if it has one. */
export interface Client extends ClientRef {
  readonly history: ClientHistory;
}

export const refOf = ({ id, name, number }: Client): ClientRef => ({ id, name, number });

/** A request of any kind, in either direction, as the pipeline sees it. */
export interface Call {
  client: Client;
  caller: Caller;
  target: Target;
  arguments: JsonObject;
  pin?: string;
  /** Why the call cannot go to its server now. Asked on arrival, and again at dispatch. */
  unavailable(): Required<Omit<Decision, 'line'>> | undefined;
  /** Looks at the server again, after a wait. */
  refresh?(): Promise<void>;
  /** Only for a tool that offers one. */
  preview?(args: JsonObject): Promise<Preview | { refusal: JsonObject }>;
  /** The tool offers a preview, and the config does not say whether its server may be asked. */
  withholdsPreview?: boolean;
  /** Keeps the caller waiting until the returned function is called. */
  hold?(): () => void;
  forward(args: JsonObject, preview: Preview | undefined): Promise<JsonObject>;
}
