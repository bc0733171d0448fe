import { z } from 'zod';

const seconds = z.number().positive().max(86_400);
const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);

/** The keys of a server's entry that say how to reach it. */
export const connectionShape = {
  cmd: z
    .union([text, z.array(text).min(1)])
    .optional()
    .describe('The program and its arguments'),
  command: z
    .union([text, z.array(text).min(1)])
    .optional()
    .describe('The same as cmd'),
  args: z.array(text).default([]),
  url: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe('A Streamable HTTP or HTTP+SSE endpoint'),
  oauth: z
    .strictObject({ client_id: text, client_secret: text, scope: text, port: z.int().min(1).max(65_535) })
    .partial()
    .optional()
    .describe('For `interlock login`, if the server needs a client that was registered beforehand'),
  builtin: z.enum(['arm', 'camera']).optional(),
  env: z.record(z.string(), text).default({}),
  cwd: z.string().optional(),
  headers: z.record(z.string(), text).default({}),
  call_timeout_seconds: seconds.default(300),
  connect_timeout_seconds: seconds.default(30),
  shared: z.boolean().default(false).describe('One process for all clients'),
  prefix: z.boolean().default(true).describe('Expose tools and prompts as server__name'),
  preview: z.boolean().optional().describe('Whether it may see arguments before approval, to preview a call'),
  stop: z
    .union([
      z.strictObject({ tool: z.string().min(1), arguments: z.record(z.string(), z.unknown()).default({}) }),
      z.literal(false, 'give { tool, arguments }, or false if this server drives no robot'),
    ])
    .optional()
    .describe('The call that stops the robot behind this server, or false if it drives none'),
};

export type ConnectionSettings = z.output<z.ZodObject<typeof connectionShape>>;
