import type { ToolDefinition } from '../contract/calls.ts';
import { stableJson } from '../contract/canonical.ts';
import type { JsonObject } from '../contract/rpc.ts';
import type { ChangeKind } from '../contract/tools.ts';
import { visible } from '../contract/visible.ts';
import { withoutProse } from '../guard/definitions.ts';
import { normalised } from './meaning.ts';
import { gainedClasses, wideningsOf } from './widening.ts';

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
