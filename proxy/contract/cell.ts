/** All that the proxy knows about the cell, which is passed in. */

import type { MessagePort } from 'node:worker_threads';
import type { ZodType } from 'zod';
import type { CellDesign, CellEvents, CellPaths } from '../../common/cell.ts';
import type { Source } from '../../common/sources.ts';
import type { StopRequest } from '../../common/stop.ts';

/** What holds for a built-in tool whatever the config says. */
export type BuiltinRole =
  /** Reads. Allowed by default. */
  | 'read'
  /** Moves something. Gated by default. */
  | 'actuate'
  /** Like `actuate`, and each of its `steps: [{ tool, arguments }]` is judged as its own tool. */
  | 'sequence'
  /** Passes every control. */
  | 'stop';

/** An `actuate` tool that does what these others do, with these of its arguments. What the config says of them holds for it. */
export interface Composite {
  does: Record<string, readonly string[]>;
}

/** Values that the cell has measured, for one entry of a list in its settings. The list may be given as that entry alone. */
export interface CellEdit {
  list: string;
  /** Without one, the entry is new, and comes first. */
  index?: number;
  values: Record<string, unknown>;
}

/** Where edits of the scene go: the user's own file, or else a new one that starts as `text`, and is named under `key`. */
export interface SceneSource {
  path?: string;
  text: string;
  key: string[];
}

/** What a read-only look at the hardware found. */
interface Survey {
  facts: Record<string, string>;
  problems: string[];
}

export interface CellHandle {
  /** Whether its arm is hardware. */
  readonly isReal: boolean;
  /** A new MCP server over the shared cell, for one client. That client's servers all get the same `client`. */
  connect(server: string, client?: string): MessagePort;
  stop(request: StopRequest): Promise<void>;
  /** Whether a stop is confirmed only once the host has stopped other servers' robots too. */
  awaitHost(awaits: boolean): void;
  reset(by: string): Promise<void>;
  command(command: object, by: string): Promise<unknown>;
  /** A grant's scope in words. Rejects if the cell would not honour it. */
  describeScope(scope: object): Promise<string>;
  /** Why the previewed plan with this digest does not lie within the scope. Nothing, if it does. */
  outsideScope(scope: object, digest: string): Promise<string | undefined>;
  /** What an operator's own plan does, in words. Rejects if it cannot run. */
  describeRecovery(digest: string): Promise<string>;
  recover(digest: string): Promise<void>;
  survey(): Promise<Survey>;
  /** One step of a calibration by hand. The first switches the motors off. */
  calibrateArm(step: string, by: string): Promise<void>;
  /** How far that has got. */
  armCalibration(): Promise<object | null>;
  /** Puts a design in force in place. If it cannot, it says false, and must be closed. */
  revise(design: CellDesign, why: string): Promise<boolean>;
  /** `why` is what a move that is running is stopped by. */
  close(why?: string): Promise<void>;
}

export interface CellProvider {
  /** Validates the config's `cell` section. */
  settings: ZodType;
  /** The role of each tool, by built-in server. */
  roles: Record<string, Record<string, BuiltinRole | Composite>>;
  open(options: CellDesign & CellPaths, events: CellEvents): CellHandle;
  /** Whether its model is made from any file of the user's. */
  namesFiles(settings: unknown): boolean;
  /** What the console's guide shows of the settings. */
  describeSetup(settings: unknown): object;
  /** Its commissioning checks, and a digest of the arm and the driver. One check is `survey`. */
  checklist(settings: unknown, configDir: string, sources: Source[]): { checks: string[]; arm: string };
  /** For settings that are not in force. It starts no program of the user's. */
  survey(settings: unknown, configDir: string): Promise<Survey>;
  findCameras(): Promise<object[]>;
  /** What would keep such a cell from moving, and the user's files that it reads. It touches no robot. */
  inspect(settings: unknown, configDir: string): Promise<{ problem?: string; sources: Source[] }>;
}
