/** The built-in agent, on the operator channel. */

import { z } from 'zod';
import { PROVIDERS, type Provider } from '../../common/agent.ts';
import type { LogEntry } from './records.ts';

export const MAX_TASK_LENGTH = 10_000;

export interface AgentCall {
  kind: 'call';
  /** In words, such as "Asking to pick something up". */
  activity: string;
  tool: string;
  arguments: string;
  /** The latest of the policy's and the operator's, as the log has it. */
  decision?: Pick<LogEntry, 'decision' | 'approver' | 'reason'>;
  /** Absent until the call has ended. Its `pictures` are ids for `agentPicture`. */
  result?: { text: string; failure?: string; pictures: number[] };
}

/** The operator's words, the model's, a step of the agent's own, or why a run ended early. */
type AgentText = { kind: 'task' | 'said' | 'note' | 'failure'; text: string };

export type AgentTurn = (AgentText | AgentCall) & { id: number };

export interface AgentRun {
  job?: 'demo' | 'task';
  status: 'idle' | 'running' | 'succeeded' | 'failed';
  /** The latest, in a line. */
  message: string;
  /** The conversation, oldest first. */
  turns: AgentTurn[];
  /** How many turns came before those. */
  dropped: number;
}

/** The model that a task would go to. Its key never leaves the host. */
export interface ModelView {
  /** Absent if none is named anywhere. */
  source?: 'console' | 'environment';
  provider: Provider;
  baseUrl: string;
  model: string;
  hasKey: boolean;
  /** What an empty field stands for, where it has a default. */
  defaults: Partial<Record<Provider, { model?: string; baseUrl?: string }>>;
  /** Why no task can run with it. */
  problem?: string;
}

const line = (most: number) => z.string().trim().max(most).default('');

export const agentCommands = {
  runDemo: z.object({}),
  /** With `followUp`, the model is also sent the conversation so far. */
  runTask: z.object({ task: z.string().trim().min(1).max(MAX_TASK_LENGTH), followUp: z.boolean().default(false) }),
  cancelAgent: z.object({}),
  clearConversation: z.object({}),
  agentPicture: z.object({ id: z.int() }),
  agentModel: z.object({}),
  /** Without a key, the saved one stays if the provider and the address do. */
  chooseModel: z.object({ provider: z.enum(PROVIDERS), baseUrl: line(2000), model: line(200), apiKey: line(4000) }),
  forgetModel: z.object({}),
};

export interface AgentResults {
  /** A data URL. */
  agentPicture: string;
  agentModel: ModelView;
  chooseModel: ModelView;
  forgetModel: ModelView;
}
