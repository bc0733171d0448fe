/** The built-in agents. What they need loads only when one runs, so that a host starts quickly. */
import type { MessagePort } from 'node:worker_threads';
import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { Endpoint, Report } from '../common/agent.ts';
import type { Conversation } from './task.ts';

/** An MCP client over a transport or a port. It resolves with its last word, or rejects with why it failed. */
type Agent = (way: Transport | MessagePort, report: Report) => Promise<string>;

/** `name` is what the operator and the log call it. */
async function connected(name: string, way: Transport | MessagePort, work: (client: Client) => Promise<string>) {
  const client = await (await import('./connect.ts')).connect(name, way);
  return work(client).finally(() => client.close());
}

export const demoAgent: Agent = async (way, report) => {
  const { runDemo } = await import('./demo.ts');
  return connected('Demo agent', way, (client) => runDemo(client, (text) => report({ kind: 'note', text })));
};

/** Starts a conversation. Each task that it is given follows up on those before. */
export function converse(): (task: string, endpoint: Endpoint, maxSteps?: number) => Agent {
  let conversation: Conversation | undefined;
  return (task, endpoint, maxSteps) => async (way, report) => {
    conversation ??= new (await import('./task.ts')).Conversation();
    const ongoing = conversation;
    return connected('Task agent', way, (client) => ongoing.run({ client, task, endpoint, report, maxSteps }));
  };
}
