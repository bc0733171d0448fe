import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';

/** The longest that the arm waits, and under the client's timeout of 60 s. */
const WAIT_SECONDS = 45;

/** The proxy puts each server's name before its own. */
export const named = <Item extends { name: string }>(items: Item[], own: string) =>
  items.find(({ name }) => name === own || name.endsWith(`__${own}`));

export const textOf = ({ content }: CallToolResult) =>
  content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');

/** Asking for progress lets a call wait as long as the operator may take. */
export const call = (client: Client, name: string, args: Record<string, unknown> = {}) =>
  client.callTool({ name, arguments: args }, undefined, {
    onprogress() {},
    resetTimeoutOnProgress: true,
  }) as Promise<CallToolResult>;

/** Waits until a task has ended, and returns its last status. */
export async function awaitTask(client: Client, statusTool: string, task_id: unknown): Promise<CallToolResult> {
  for (;;) {
    const result = await call(client, statusTool, { task_id, wait: WAIT_SECONDS });
    if (result.structuredContent?.status !== 'running') return result;
  }
}
