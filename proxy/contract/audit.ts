/** Reviewing the log, on the operator channel. */
import { z } from 'zod';
import { type Density, type Head, type TimelinePage, type TimelineRow, type Verification, VIEWS } from './records.ts';
import { DECISIONS, OUTCOMES } from './row-facts.ts';

const nothing = z.object({});

/** The filters whose values are names from the log. */
export const NAMED = ['client', 'server', 'tool', 'approver'] as const;
export type Names = Record<(typeof NAMED)[number], string[]>;

/** A row must pass all of them. Times are of its first record, in milliseconds, and both ends count. */
const rowFilter = z.object({
  view: z.enum(VIEWS).default('all'),
  text: z.string().max(200).default(''),
  client: z.string().optional(),
  server: z.string().optional(),
  tool: z.string().optional(),
  approver: z.string().optional(),
  decision: z.enum(DECISIONS).optional(),
  outcome: z.enum(OUTCOMES).optional(),
  since: z.int().optional(),
  until: z.int().optional(),
});
export type RowFilter = z.output<typeof rowFilter>;

const timelineQuery = rowFilter.extend({
  before: z.int().optional(),
  limit: z.int().min(1).max(1000).default(100),
});

export const auditCommands = {
  timeline: timelineQuery,
  density: z.object({ spans: z.int().min(1).max(400) }),
  /** These rows as they are now. */
  rows: z.object({ ids: z.array(z.int()).max(100) }),
  /** The row that holds a record, or the nearest one if it is missing. */
  locate: z.object({ seq: z.int() }),
  names: nothing,
  wholeArguments: z.object({ id: z.int() }),
  /** An export is weighed once, at the page that is not `continued`. */
  exportRows: timelineQuery.extend({ format: z.enum(['jsonl', 'csv']), continued: z.boolean().default(false) }),
  seal: nothing,
  evidence: z.object({ name: z.string().max(1000), sha256: z.string().regex(/^[0-9a-f]{64}$/) }),
  verify: nothing,
};

export interface AuditResults {
  timeline: TimelinePage;
  density: Density;
  rows: TimelineRow[];
  /** `before` opens the timeline a few rows above it. */
  locate: { row: TimelineRow; before?: number };
  names: Names;
  /** JSON, checked against the request's digest. */
  wholeArguments: string;
  /** `text` is oldest first, and belongs after `header` and after the text of `next`. */
  exportRows: { header: string; text: string; next?: number };
  seal: Head;
  evidence: Head;
  verify: Verification;
}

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
