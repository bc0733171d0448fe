/** The policy's keys in the config. */
import { z } from 'zod';
import { CAPABILITIES } from '../../contract/calls.ts';
import { messageOf } from '../../contract/rpc.ts';
import { compileConstraint } from '../../patterns/constraints.ts';
import { compileRegex } from '../../patterns/engines.ts';
import { problemWith } from '../../patterns/globs.ts';

const action = z.enum(['allow', 'gate', 'deny', 'redact', 'redact_and_flag']);
const word = z.string().min(1);
const glob = word.superRefine((given, context) => {
  const message = problemWith(given);
  if (message) context.addIssue({ code: 'custom', message });
});
const count = z.int().nonnegative();

/** A key that takes one value or a list of them. */
const anyOf = <Item extends z.ZodType>(item: Item) =>
  z.union([z.array(item).min(1), item]).transform((given) => [given].flat() as z.output<Item>[]);

const regex = word.superRefine((source, context) => {
  try {
    compileRegex(source);
  } catch (error) {
    const advice = /\(\?<?[=!]|\\[1-9]/.test(source)
      ? 'Look-around and back-references are not supported, because they can take unbounded time'
      : 'Put a backslash before a character that is meant literally';
    context.addIssue({ code: 'custom', message: `${messageOf(error)}. ${advice}` });
  }
});

/** Each keyword is listed, so that a misspelt one is an error instead of a limit that never applies. */
const constraint: z.ZodType<Record<string, unknown>> = z.lazy(() => {
  const each = <Schema>(keys: string, schema: Schema) =>
    Object.fromEntries(keys.split(' ').map((key) => [key, schema]));
  const nested = z.union([constraint, z.boolean()]);
  return z
    .strictObject({
      required: z.union([z.boolean(), z.array(z.string())]),
      type: anyOf(z.enum(['string', 'number', 'integer', 'boolean', 'array', 'object', 'null'])),
      enum: z.array(z.unknown()).min(1),
      pattern: regex,
      email_domain: anyOf(word),
      items: z.union([constraint, z.boolean(), z.array(nested)]),
      uniqueItems: z.boolean(),
      dependentRequired: z.record(z.string(), z.array(z.string())),
      ...each('const default examples', z.unknown()),
      ...each('format $ref title description $comment', z.string()),
      ...each('minimum maximum exclusiveMinimum exclusiveMaximum multipleOf', z.number()),
      ...each('minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties', count),
      ...each('not if then else contains propertyNames additionalProperties', nested),
      ...each('unevaluatedItems unevaluatedProperties', nested),
      ...each('prefixItems allOf anyOf oneOf', z.array(nested).min(1)),
      ...each('properties patternProperties dependentSchemas $defs', z.record(z.string(), nested)),
    })
    .partial();
});

const argument = constraint.superRefine((given, context) => {
  try {
    if (context.issues.length === 0) compileConstraint(given);
  } catch (error) {
    context.addIssue({ code: 'custom', message: messageOf(error) });
  }
});

const postcondition = z
  .strictObject({
    path: z.string().default('$').describe('Dotted keys and indices, such as $.items.0.status'),
    exists: z.boolean().optional(),
    equals: z.unknown().optional(),
    not_equals: z.unknown().optional(),
    in: z.array(z.unknown()).optional(),
    matches: regex.optional(),
  })
  .refine((given) => Object.keys(given).length > 1, 'give one of exists, equals, not_equals, in and matches');

/** `own_files` and `limit` are missing: they protect Interlock itself. */
const exceptGuards = anyOf(
  z.enum(['destructive', 'shell_injection', 'sql_injection', 'path_injection', 'secret', 'marker']),
)
  .optional()
  .describe('Guards that let its calls pass. What they find is still flagged in the log');

const fullEntry = z.strictObject({
  action: action.optional(),
  reason: z.string().optional().describe('Shown on the card, in the log and in a refusal'),
  arguments: z.record(z.string(), argument).optional().describe('JSON Schema for each argument'),
  postconditions: z.array(postcondition).optional(),
  rate_limit: z
    .strictObject({ calls: z.int().positive().max(100_000), per_seconds: z.number().positive().default(60) })
    .optional()
    .describe('For each client and tool'),
  except_guards: exceptGuards,
});

const toolEntry = z
  .union([fullEntry, action])
  .transform((entry): ToolEntry => (typeof entry === 'string' ? { action: entry } : entry));

/** The keys of a server's entry that say what it may do. */
export const serverPolicyShape = {
  tools: z.record(glob, toolEntry).default({}).describe('By name or glob'),
  default_action: action.optional().describe('For whatever no entry names'),
  action: action.optional().describe('The same as default_action'),
  resources: action.optional(),
  prompts: action.optional(),
  sampling: action.optional(),
  elicitation: action.optional(),
  roots: action.optional(),
  except_guards: exceptGuards,
  descriptions: z.enum(['keep', 'strip']).default('keep'),
};

const rule = z
  .strictObject({
    id: word.optional(),
    match: z.strictObject({
      direction: z.enum(['request', 'result']).default('request'),
      capability: anyOf(z.enum(CAPABILITIES)).optional(),
      contains: anyOf(word).optional(),
      arg_regex: anyOf(regex).optional(),
      regex: anyOf(regex).optional(),
    }),
    action: action.default('deny'),
    reason: z.string().optional(),
    description: z.string().optional(),
  })
  .refine(({ action, match }) => !action.startsWith('redact') || match.contains || match.regex || match.arg_regex, {
    path: ['match'],
    error: 'a rule that redacts needs contains or regex, to say what to remove',
  });

const domain = z
  .string()
  .regex(
    /^(?:\*|(?:\*\.)?[^\s/:*@]+|\[?[\da-f:]*::?[\da-f:]*:[\da-f]*\]?)$/i,
    'give a host such as example.com or *.example.com, with no scheme, port or path',
  );

export const policyShape = {
  mode: z
    .enum(['allow', 'ask', 'strict'])
    .default('strict')
    .describe('A tool that nothing names is allowed, asks unless it is routine, or is denied'),
  trusted_hosts: z
    .array(domain)
    .default([])
    .describe('Their pages taint no client, and `mode: ask` does not ask about them'),
  capability_deny_overrides: z
    .boolean()
    .default(false)
    .describe('A capability rule denies even a tool allowed by name'),
  sensitive_actions: z.array(glob).default([]).describe("Words of a tool's name, or globs, that turn allow into gate"),
  rules: z
    .array(rule)
    .default([])
    .transform((rules) => rules.map((one, index) => ({ ...one, id: one.id ?? `rules.${index}`, index }))),
  constraints: z
    .strictObject({
      network: z.strictObject({ domains: z.array(domain).optional() }).optional(),
      filesystem: z.strictObject({ roots: z.array(word).optional() }).optional(),
    })
    .default({}),
  flow: z
    .strictObject({
      sources: z.array(glob).default([]).describe('Tools whose results are untrusted'),
      source_classes: anyOf(z.enum(CAPABILITIES)).optional().describe('Every tool of these classes is a source too'),
      sinks: z.array(glob).optional().describe('Tools that can send data out. By default, those of class NETWORK'),
      sink_classes: anyOf(z.enum(CAPABILITIES)).optional().describe('Every tool of these classes is a sink too'),
      on_violation: z.enum(['deny', 'gate']).default('deny'),
    })
    .optional(),
  guards: z.strictObject({ redact_emails: z.boolean().default(false) }).prefault({}),
};

export type PolicyAction = z.output<typeof action>;
export type ToolEntry = z.output<typeof fullEntry>;
export type Postcondition = z.output<typeof postcondition>;
export type Rule = z.output<typeof policyShape.rules>[number];
