import { existsSync } from 'node:fs';
import { type ZodType, z } from 'zod';
import { approvalSettings } from './settings/approval.ts';
import { connectionShape } from './settings/connection.ts';
import { authSettings, telemetrySettings } from './settings/gateway.ts';
import { policyShape, serverPolicyShape } from './settings/policy.ts';

/** `cmd: python -m server` is a program and its arguments, unless a file has that whole name. */
function split<Given>(line: Given): Given | string[] {
  if (typeof line !== 'string' || !/\s/.test(line) || existsSync(line)) return line;
  const words = line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

const server = z
  .strictObject({ ...connectionShape, ...serverPolicyShape })
  .refine(({ cmd, command, url, builtin }) => [cmd, command, url, builtin].filter(Boolean).length === 1, {
    error: 'give exactly one of cmd, url and builtin',
  })
  .overwrite((given) =>
    given.args?.length ? given : { ...given, cmd: split(given.cmd), command: split(given.command) },
  );

const serverName = z.string().regex(/^[A-Za-z0-9_-]{1,32}$/, 'a name has 1 to 32 letters, digits, "_" or "-"');

/** A second entry would reach the same device past the first one's policy. */
const servers = z.record(serverName, server).superRefine((all, context) => {
  const first = new Map<string, string>();
  for (const [name, { builtin }] of Object.entries(all)) {
    if (!builtin) continue;
    const message = `"${first.get(builtin)}" is already the built-in ${builtin}, and the cell has one. Keep one entry`;
    if (first.has(builtin)) context.addIssue({ code: 'custom', path: [name, 'builtin'], message });
    else first.set(builtin, name);
  }
});

export const configSchema = (cell: ZodType) =>
  z.strictObject({
    version: z.literal(1, 'this Interlock reads version 1').default(1),
    servers: servers.default({}),
    ...policyShape,
    approval: approvalSettings.prefault({}),
    auth: authSettings.optional(),
    telemetry: telemetrySettings.optional(),
    cell: cell.prefault({}),
  });

export type Settings = z.output<ReturnType<typeof configSchema>>;

/** For editors. */
export const jsonSchema = (cell: ZodType): object => ({
  title: 'Interlock config',
  ...z.toJSONSchema(configSchema(cell), { io: 'input', target: 'draft-7', unrepresentable: 'any' }),
});
