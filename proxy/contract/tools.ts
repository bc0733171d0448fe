/** Servers and their tools' pins, on the operator channel. */
import { z } from 'zod';
import type { Capability, Decision, ToolDefinition } from './calls.ts';

/** Gravest first: a change is of the first kind that fits. One that is `alone` is never approved with others. */
export const CHANGE_KINDS = {
  new: { label: 'New tool', alone: true },
  capability: { label: 'Gains a capability', alone: true },
  hidden: { label: 'Hides a character', alone: true },
  flagged: { label: 'Flagged', alone: true },
  widened: { label: 'Takes more input', alone: false },
  schema: { label: 'Input changed', alone: false },
  other: { label: 'Output or metadata changed', alone: false },
  wording: { label: 'Reworded', alone: false },
} as const;
export type ChangeKind = keyof typeof CHANGE_KINDS;

export interface PinChange {
  pinned?: ToolDefinition;
  pinnedFingerprint?: string;
  offered: ToolDefinition;
  kind: ChangeKind;
  /** What the offered definition can do that the pinned one cannot. */
  gains: string[];
  /** What the guards found in the offered definition. */
  finding?: string;
  keptBlocked: boolean;
}

export interface PinView {
  server: string;
  tool: string;
  /** `unlisted` is missing from a listing, and may be removed or only offered to other clients. */
  status: 'pinned' | 'new' | 'changed' | 'removed' | 'unlisted';
  /** Of the definition that waits, or else of the pinned one. */
  fingerprint: string;
  /** Only for a tool that is blocked. */
  change?: PinChange;
}

export interface ToolView extends PinView {
  classes: Capability[];
  /** What a call gets, unless its arguments or its client's history tighten it. */
  decision: Decision;
}

export type BlockedTool = ToolView & { change: PinChange };

export const mayGoTogether = ({ change }: BlockedTool): boolean =>
  !CHANGE_KINDS[change.kind].alone && !change.keptBlocked;

/** The blocked tools by server, then by kind of change, gravest first. */
export function groupChanges(pins: ToolView[]) {
  const blocked = pins.filter((pin): pin is BlockedTool => pin.change !== undefined);
  return [...new Set(blocked.map(({ server }) => server))].sort().map((server) => ({
    server,
    groups: (Object.keys(CHANGE_KINDS) as ChangeKind[])
      .map((kind) => ({ kind, tools: blocked.filter((pin) => pin.server === server && pin.change.kind === kind) }))
      .filter(({ tools }) => tools.length > 0),
  }));
}

export type Health = 'starting' | 'running' | 'unresponsive' | 'failed';

/** One running copy of a server. */
export interface CopyView {
  /** The ids of the clients that use it. */
  clients: string[];
  status: Health;
  problem?: string;
}

export interface ServerView {
  name: string;
  /** That of its healthiest copy. With none, how the last one ended. */
  status: Health | 'idle';
  /** What is wrong with any copy. */
  problem?: string;
  copies: CopyView[];
  /** Since an operator last dismissed them. */
  crashes?: { count: number; lastAt: number };
  stderr: string;
  /** Whether it has asked for an OAuth login, or has one. */
  login?: 'needed' | 'stored';
}

const serverName = z.object({ server: z.string() });
const pinVersion = serverName.extend({ tool: z.string(), fingerprint: z.string() });

/** Names the version that was shown, so that an answer applies to no other. */
export const shownVersion = ({ server, tool, fingerprint }: PinView) => ({ server, tool, fingerprint });

export const toolCommands = {
  approvePin: pinVersion,
  approvePins: z.object({ pins: z.array(pinVersion).min(1) }),
  keepBlocked: pinVersion,
  retryServer: serverName,
  dismissCrashes: serverName,
};
