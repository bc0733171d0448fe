/** Sealing and archiving the log, on the operator channel. */
import { z } from 'zod';
import type { Verification } from './records.ts';

export const MAX_SEED_LENGTH = 1000;

export const logCareCommands = {
  /** Makes a seed, which the host does not store. Nothing is sealed with it until `startSealing`. */
  newSeed: z.object({}),
  /** Takes the text of the file that the seed was saved in, as proof that it was saved. */
  startSealing: z.object({ seed: z.string().max(MAX_SEED_LENGTH) }),
  archiveLog: z.object({}),
};

export interface Archived {
  /** Where the old log lies now. */
  path: string;
  status: Verification['status'];
  /** Whether it had a sealing key, which is gone. */
  wasSealed: boolean;
}

export interface LogCareResults {
  newSeed: { name: string; text: string };
  archiveLog: Archived;
}
