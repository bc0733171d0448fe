/** The operator channel: `hello` answers with a snapshot, then numbered events follow. */

import { z } from 'zod';
import type { Preview } from '../../common/cell.ts';
import type { Stop } from '../../common/stop.ts';
import { type AgentResults, type AgentRun, agentCommands } from './agent.ts';
import { type AssuranceResults, assuranceCommands } from './assurance.ts';
import { type AuditResults, auditCommands, type LogCareResults, logCareCommands } from './audit.ts';
import type { Decision, GuardFinding, Taint } from './calls.ts';
import { type ConnectResults, connectCommands } from './connect-commands.ts';
import { type Draft, type EditResults, editCommands } from './edits.ts';
import { type GuideResults, guideCommands } from './guide.ts';
import { type LoginResults, loginCommands } from './login.ts';
import { type OperatorResults, type OperatorsView, operatorCommands, type SignedIn } from './operators.ts';
import type { TimelineStatus, Verification } from './records.ts';
import type { JsonObject } from './rpc.ts';
import { type ServerView, type ToolView, toolCommands } from './tools.ts';

export interface ClientRef {
  id: string;
  name: string;
  /** From 1, among the connected clients of that name. */
  number: number;
}

/** Clients of one name are told apart by their numbers. */
export const nameAmong = ({ id, name, number }: ClientRef, clients: ClientRef[]): string =>
  number > 1 || clients.some((other) => other.name === name && other.id !== id) ? `${name} #${number}` : name;

export interface PendingApproval {
  /** Of the card, which a repeat of an expired call takes over. */
  id: string;
  /** Covers the arguments, the pin, the policy and the plan. An answer must name it. */
  digest: string;
  client: ClientRef;
  server: string;
  tool: string;
  /** With secrets redacted. */
  arguments: JsonObject;
  decision: Decision;
  actuates: boolean;
  /** Whether the server is one of our own. */
  builtin: boolean;
  preview?: Preview;
  /** Whether a grant could have answered it. */
  grantable: boolean;
  /** For an outside tool that is grantable: the folder that its paths lie in, if a grant can be limited to one. */
  folder?: string;
  /** What the guards ask about. */
  findings?: GuardFinding[];
  /** Set if the call waits because its client is tainted. */
  taint?: Taint;
  /** Why the grant that its client, or a namesake, holds did not answer it. */
  outsideGrant?: string;
  /** A warning that an identical request waits, or was approved meanwhile. */
  twin?: string;
  requestedAt: number;
  expiresAt: number;
}

/** A request that has left the queue. */
export interface EndedRequest extends Pick<PendingApproval, 'id' | 'client' | 'server' | 'tool'> {
  /** Only our own servers' words. */
  summary?: string;
  how: 'approved' | 'denied' | 'expired' | 'withdrawn' | 'voided';
  why: string;
  at: number;
  /** Whether a repeat of the call would continue on its card. */
  resumable: boolean;
}

/** An argument that is fetched in pieces, which `ending` follows. */
export interface BulkyArgument {
  /** Absent for an object that holds all the remaining arguments. */
  name?: string;
  /** Whether the text is the value's JSON, or the value itself. */
  json: boolean;
  length: number;
  pieces: number;
  ending: string;
}

/** A request as operators get it: `arguments` holds only those that are not `bulky`. */
export interface ShownApproval extends PendingApproval {
  bulky?: BulkyArgument[];
}

/** A standing approval of one client's low-risk moves, or of its calls to one outside tool. */
export interface Grant {
  id: string;
  client: ClientRef;
  /** For moves. It is the cell's to judge; the proxy does not look inside. */
  scope?: object;
  summary: string;
  by: string;
  expiresAt: number;
}

export const MAX_GRANT_MINUTES = 60;

const minutes = z.number().positive().max(MAX_GRANT_MINUTES);

/** How far an approval reaches beyond its own call. */
const toolTerms = z.strictObject({
  minutes,
  /** The arguments that must keep this call's values. */
  same: z.array(z.string()).default([]),
  /** Where every path must lie. */
  folder: z.string().min(1).max(4096).optional(),
});
export type ToolTerms = z.output<typeof toolTerms>;

/** A file of the cell's model. A mesh, or a very long file, comes without its text. */
export interface FileChange {
  path: string;
  change: 'changed' | 'new' | 'no longer used';
  before?: string;
  after?: string;
}

export interface ConsoleState {
  config: {
    path: string;
    digest: string;
    /** In force, without its secrets. */
    text: string;
    /** An edit that is not in force yet. */
    edit?: {
      /** Empty while the model's files are being read. */
      digest: string;
      /** Set if it is another file. */
      path?: string;
      before: string;
      after: string;
      /** True also if only a secret has changed. */
      changesText: boolean;
      files: FileChange[];
      /** Why it cannot be accepted. */
      problem?: string;
    };
  };
  hasCell: boolean;
  /** Whether the cell's arm is hardware, whose moves only a named operator may approve. */
  hasRealArm: boolean;
  /** The outside servers that drive a robot. */
  robots: string[];
  stop: Stop | null;
  /** Changes when an accepted edit changes the cell. */
  cellRevision: number;
  clients: (ClientRef & { taint?: Taint })[];
  approvals: ShownApproval[];
  ended: EndedRequest[];
  servers: ServerView[];
  grants: Grant[];
  operators: OperatorsView;
  pins: ToolView[];
  timeline: TimelineStatus;
  verification: Verification | null;
  /** Whether the host has a key to seal the log with. */
  sealing: boolean;
  /** What is wrong with the evidence: a log that cannot be written, a broken chain, a lost pin store, seals that cannot be made. */
  notices: string[];
  agent: AgentRun;
}

export interface ConsoleSnapshot {
  /** Of the host's Interlock. */
  version: string;
  seq: number;
  state: ConsoleState;
}

/** The parts that changed. A request that was sent before is given by its id. */
type Patch = Partial<Omit<ConsoleState, 'approvals'>> & { approvals?: (ShownApproval | string)[] };

export interface OperatorEvents {
  changed: { seq: number; patch: Patch };
  /** Unnumbered, since only the newest counts. Its shape is the cell's. */
  telemetry: object;
  /** From whoever serves the console, in the host's place, just before the channel closes. */
  noHost: { why: string };
}

const nothing = z.object({});
const shownApproval = z.object({ id: z.string(), digest: z.string() });
const toolAction = z.object({ server: z.string(), tool: z.string(), action: z.enum(['allow', 'gate', 'deny']) });
export const commandSchemas = {
  ...agentCommands,
  ...assuranceCommands,
  ...auditCommands,
  ...editCommands,
  ...guideCommands,
  ...logCareCommands,
  ...toolCommands,
  ...loginCommands,
  ...connectCommands,
  ...operatorCommands,
  /** Only an operator who is `deciding` counts as present for approvals. */
  hello: z.object({
    deciding: z.boolean(),
    channel: z.enum(['desktop', 'browser', 'terminal']),
    /** Of a sign-in to resume. */
    token: z.string().optional(),
  }),
  approve: shownApproval.extend({ confirmed: z.boolean().default(false), grant: toolTerms.optional() }),
  deny: z.object({ id: z.string(), reason: z.string().max(2000).optional() }),
  argumentPiece: z.object({ id: z.string(), bulky: z.int(), piece: z.int() }),
  grant: z.object({
    client: z.string(),
    minutes,
    scope: z.looseObject({}),
  }),
  revoke: z.object({ id: z.string() }),
  /** Names the taint as it was shown, so that content which came since is not cleared unseen. */
  clearTaint: z.object({ client: z.string(), callId: z.string().optional(), later: z.int() }),
  /** Writes one tool's entry into the config's file. It is not in force until it is accepted. */
  setToolAction: toolAction,
  /** The same entry as a draft, which writes nothing. */
  draftToolAction: toolAction,
  /** Runs a plan that the cell made for the operator. */
  recover: z.object({ digest: z.string() }),
  reset: nothing,
  /** Shows that the host's thread is not stuck. */
  ping: nothing,
  /** The config, once all is known about an edit. */
  reviewConfig: z.object({}),
  acceptConfig: z.object({ digest: z.string() }),
  /** Writes the cell's last calibration into the config's file. It is not in force until it is accepted. */
  saveCalibration: nothing,
  /** Passed to the cell, which has its own contract. */
  cell: z.looseObject({ command: z.string() }),
};

export type Command = keyof typeof commandSchemas;
export type CommandInput<Name extends Command> = z.input<(typeof commandSchemas)[Name]>;
export type CommandParams<Name extends Command> = z.output<(typeof commandSchemas)[Name]>;

interface Results
  extends AgentResults,
    AssuranceResults,
    AuditResults,
    ConnectResults,
    EditResults,
    GuideResults,
    LoginResults,
    LogCareResults,
    OperatorResults {
  hello: ConsoleSnapshot & { signedIn?: SignedIn };
  argumentPiece: string;
  /** With the edit to show and accept, unless the entry already says so. */
  setToolAction: ConsoleState['config'];
  draftToolAction: Draft;
}
export type CommandResult<Name extends Command> = Name extends keyof Results ? Results[Name] : unknown;
