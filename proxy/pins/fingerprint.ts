import { hash } from 'node:crypto';
import type { ToolDefinition } from '../contract/calls.ts';
import { stableJson } from '../contract/canonical.ts';

/** Covers the whole definition, in any key order. The prefix is the version of this rule. */
export const fingerprint = (definition: ToolDefinition): string => `v1:${hash('sha256', stableJson(definition))}`;

export interface Version {
  definition: ToolDefinition;
  fingerprint: string;
}

export const versionOf = (definition: ToolDefinition): Version => ({
  definition,
  fingerprint: fingerprint(definition),
});
