/** Editing the config and the scene from the console, on the operator channel. */
import { z } from 'zod';

const MAX_CHANGES = 2000;

/** Sets one value of a YAML file, or without a `value` removes it. An index past a list's end appends. */
const change = z.strictObject({
  path: z
    .array(z.union([z.string(), z.int().min(0)]))
    .min(1)
    .max(8),
  value: z.json().optional(),
});
export type Change = z.output<typeof change>;

const changes = z.array(change).max(MAX_CHANGES).default([]);

const draft = z.strictObject({
  /** The digest of the config that it was made from. */
  basis: z.string(),
  /** The config's whole text, with its secrets as they were shown. */
  text: z.string().optional(),
  config: changes,
  scene: changes,
});
export type Draft = z.input<typeof draft>;
export type CheckedDraft = z.output<typeof draft>;

export const editCommands = {
  /** Writes nothing. */
  reviewDraft: draft,
  /** Writes the files and puts them in force, or leaves them as they were. */
  acceptDraft: draft,
  /** Writes what is in force back over an edit of the files, and keeps a copy of each. */
  undoEdit: z.object({}),
};

export interface DraftReview {
  /** Those that would change, without their secrets. */
  files: { path: string; before: string; after: string }[];
  /** Mistakes in the config. While there are any, there are no files. */
  problems: { line: number; key: string; message: string }[];
}

export interface EditResults {
  reviewDraft: DraftReview;
  /** The paths of the copies. */
  undoEdit: string[];
}
