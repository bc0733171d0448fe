/** A tool's arguments: as clients are told of them, and as they are checked. */
import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { Refusal } from '../contract/refusal.ts';
import type { DeviceTool } from './device.ts';

/** A short schema with only what every client takes. Gemini refuses `$schema` and `additionalProperties`. */
export function listedSchema({ input, listed = input }: DeviceTool): Tool['inputSchema'] {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(listed, {
    io: 'input',
    target: 'draft-7',
    override({ jsonSchema }) {
      delete jsonSchema.additionalProperties;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  // Only a tool's own arguments are described: a sequence's steps would repeat those of their tools.
  for (const argument of Object.values(schema.properties ?? {}))
    if (typeof argument === 'object' && argument.items)
      argument.items = JSON.parse(
        JSON.stringify(argument.items, (key, value) => (key === 'description' ? undefined : value)),
      );
  return schema as Tool['inputSchema'];
}

/** Steps are counted from 1, as in every other refusal. */
function inStep(issue: z.core.$ZodIssue): z.core.$ZodIssue {
  const [argument, index] = issue.path;
  if (argument !== 'steps' || typeof index !== 'number') return issue;
  return { ...issue, message: `Step ${index + 1}: ${issue.message}` };
}

export function validated({ input }: DeviceTool, args: unknown) {
  const { data, error } = input.safeParse(args ?? {});
  if (!error) return data;
  throw new Refusal(
    'limit_exceeded',
    `Correct the arguments.\n${z.prettifyError({ issues: error.issues.map(inStep) })}`,
  );
}
