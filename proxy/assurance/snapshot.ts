/** Each tool's classes at one time, to compare with later. */
import { z } from 'zod';
import { readUserJson } from '../config/text-files.ts';
import { CAPABILITIES, type Capability } from '../contract/calls.ts';
import { dangerous, type ToolFacts } from './tools.ts';

const MAX_MEGABYTES = 16;

const snapshot = z.object({
  version: z.literal(1),
  tools: z.array(z.object({ server: z.string(), tool: z.string(), classes: z.array(z.enum(CAPABILITIES)) })),
});

export type ToolSnapshot = z.infer<typeof snapshot>;

export interface Gain {
  server: string;
  tool: string;
  gained: Capability[];
  isNew: boolean;
}

const keyOf = ({ server, tool }: ToolSnapshot['tools'][number]) => JSON.stringify([server, tool]);

/** Sorted, so that it can be kept under version control. */
export const snapshotOf = (tools: ToolFacts[]): ToolSnapshot => ({
  version: 1,
  tools: tools
    .map(({ server, tool, classes }) => ({ server, tool, classes }))
    .sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1)),
});

export function readSnapshot(path: string): ToolSnapshot {
  const { data } = snapshot.safeParse(readUserJson(path, MAX_MEGABYTES));
  if (!data) throw new Error(`${path} is not a capability snapshot. Write one with --snapshot.`);
  return data;
}

/** A new tool has gained all of its classes. */
export function gainsSince(before: ToolSnapshot, tools: ToolFacts[]): Gain[] {
  const known = new Map(before.tools.map((tool) => [keyOf(tool), tool.classes]));
  return tools.flatMap((now) => {
    const had = known.get(keyOf(now));
    const gained = dangerous(now.classes).filter((one) => !had?.includes(one));
    return gained.length ? { server: now.server, tool: now.tool, gained, isNew: !had } : [];
  });
}
