/** Reviewing the log, on the operator channel. */
import { z } from 'zod';
import { type Density, type Head, type TimelinePage, type Verification, VIEWS } from './records.ts';

const nothing = z.object({});
const timelineQuery = z.object({
  view: z.enum(VIEWS).default('all'),
  text: z.string().max(200).default(''),
  before: z.int().optional(),
  limit: z.int().min(1).max(1000).default(100),
});

export const auditCommands = {
  timeline: timelineQuery,
  density: z.object({ spans: z.int().min(1).max(400) }),
  exportRows: timelineQuery.extend({ format: z.enum(['jsonl', 'csv']) }),
  seal: nothing,
  evidence: z.object({ name: z.string().max(1000), sha256: z.string().regex(/^[0-9a-f]{64}$/) }),
  verify: nothing,
};

export interface AuditResults {
  timeline: TimelinePage;
  density: Density;
  /** `text` is oldest first, and belongs after `header` and after the text of `next`. */
  exportRows: { header: string; text: string; next?: number };
  seal: Head;
  evidence: Head;
  verify: Verification;
}
