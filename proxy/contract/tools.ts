/** Servers and their tools' pins, on the operator channel. */
import { z } from 'zod';
import type { Capability, Decision, ToolDefinition } from './calls.ts';

export interface PinView {
  server: string;
  tool: string;
  status: 'pinned' | 'new' | 'changed';
  /** Of the definition that waits, or else of the pinned one. */
  fingerprint: string;
  /** Only for a tool that is blocked. */
  change?: {
    pinned?: ToolDefinition;
    offered: ToolDefinition;
    /** What the guards found in the offered definition. */
    finding?: string;
    keptBlocked: boolean;
  };
}

export interface ToolView extends PinView {
  classes: Capability[];
  /** What a call gets, unless its arguments or its client's history tighten it. */
  decision: Decision;
  /** What the waiting definition can do that the pinned one cannot. */
  gains: string[];
}

export interface ServerView {
  name: string;
  status: 'idle' | 'running' | 'failed';
  problem?: string;
  stderr: string;
}

const pinVersion = z.object({ server: z.string(), tool: z.string(), fingerprint: z.string() });

export const toolCommands = {
  approvePin: pinVersion,
  keepBlocked: pinVersion,
};
