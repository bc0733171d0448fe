import type { ToolDefinition } from '../contract/calls.ts';
import { stableJson } from '../contract/canonical.ts';
import { isObject, type JsonObject } from '../contract/rpc.ts';
import type { ChangeKind } from '../contract/tools.ts';
import { visible } from '../contract/visible.ts';
import { withoutProse } from '../guard/definitions.ts';
import { classify } from '../policy/capabilities.ts';
import { normalised } from './meaning.ts';

const MAX_DEPTH = 12;
const MAX_NOTES = 20;
const CEILINGS = ['maximum', 'exclusiveMaximum', 'maxLength', 'maxItems', 'maxProperties'];
const FLOORS = ['minimum', 'exclusiveMinimum', 'minLength', 'minItems', 'minProperties'];
/** Any change to one of these may let more through. */
const OPAQUE = [
  'pattern',
  'format',
  'const',
  'multipleOf',
  '$ref',
  '$defs',
  'definitions',
  'anyOf',
  'oneOf',
  'allOf',
  'not',
];

const objectOf = (value: unknown): JsonObject => (isObject(value) ? value : {});
const spelled = (value: unknown) => (value === undefined ? [] : [value].flat().map((item) => stableJson(item)));

export function gainedClasses(pinned: ToolDefinition, offered: ToolDefinition): string[] {
  const had = classify(pinned);
  return classify(offered).filter((one) => !had.includes(one) && one !== 'UNKNOWN');
}

export const wideningsOf = (pinned: ToolDefinition, offered: ToolDefinition): string[] => [
  ...widenings(objectOf(normalised(pinned).inputSchema), objectOf(normalised(offered).inputSchema), []),
];

/** What a new definition lets a tool do that the pinned one did not, in plain words. */
export const gainsOf = (pinned: ToolDefinition, offered: ToolDefinition): string[] =>
  [
    ...gainedClasses(pinned, offered).map((one) => `Gains the capability ${one}.`),
    ...wideningsOf(pinned, offered),
  ].slice(0, MAX_NOTES);

function* widenings(before: JsonObject, after: JsonObject, path: string[]): Generator<string> {
  if (path.length > MAX_DEPTH) return;
  const nameOf = (...more: string[]) => [...path, ...more].join('.');
  const subject = path.length ? `The argument ${nameOf()}` : 'The input';
  for (const key of [...CEILINGS, ...FLOORS]) {
    const [was, now] = [before[key], after[key]];
    if (typeof was !== 'number') continue;
    if (typeof now !== 'number') yield `${subject} loses its ${key} of ${was}.`;
    else if (CEILINGS.includes(key) ? now > was : now < was)
      yield `${subject} has its ${key} widened from ${was} to ${now}.`;
  }
  for (const key of ['type', 'enum']) {
    if (before[key] === undefined) continue;
    const known = new Set(spelled(before[key]));
    const added = spelled(after[key]).filter((one) => !known.has(one));
    if (after[key] === undefined) yield `${subject} loses its ${key}.`;
    else if (added.length) yield `${subject} now also takes ${added.join(', ').slice(0, 200)}.`;
  }
  for (const key of OPAQUE) {
    if (before[key] === undefined || stableJson(before[key]) === stableJson(after[key] ?? null)) continue;
    yield after[key] === undefined
      ? `${subject} loses its ${key}.`
      : `${subject} has another ${key}, which may take more.`;
  }
  if (before.additionalProperties === false && after.additionalProperties !== false)
    yield `${subject} now takes properties that it does not list.`;

  const [was, now] = [objectOf(before.properties), objectOf(after.properties)];
  const [wasRequired, required] = [new Set(spelled(before.required)), new Set(spelled(after.required))];
  for (const [name, schema] of Object.entries(now)) {
    if (!Object.hasOwn(was, name)) {
      yield `Takes a new argument, ${nameOf(name)}.`;
      continue;
    }
    if (wasRequired.has(stableJson(name)) && !required.has(stableJson(name)))
      yield `The argument ${nameOf(name)} is no longer required.`;
    yield* widenings(objectOf(was[name]), objectOf(schema), [...path, name]);
  }
  if (isObject(before.items)) yield* widenings(before.items, objectOf(after.items), [...path, 'items']);
}

/** Reads the strings themselves, since JSON text escapes control characters. */
function hidesCharacter(value: unknown): boolean {
  if (typeof value === 'string') return visible(value) !== value;
  return typeof value === 'object' && value !== null && Object.entries(value).flat().some(hidesCharacter);
}

export function kindOf(pinned: ToolDefinition | undefined, offered: ToolDefinition, finding?: string): ChangeKind {
  if (!pinned) return 'new';
  if (gainedClasses(pinned, offered).length) return 'capability';
  if (hidesCharacter(offered)) return 'hidden';
  if (finding) return 'flagged';
  if (wideningsOf(pinned, offered).length) return 'widened';
  const bare = (definition: ToolDefinition) => normalised(withoutProse(definition) as JsonObject);
  const [before, after] = [bare(pinned), bare(offered)];
  if (stableJson(before.inputSchema) !== stableJson(after.inputSchema)) return 'schema';
  return stableJson(before) === stableJson(after) ? 'wording' : 'other';
}
