/** Scan, prove and report, on the operator channel. All of a page's strings are plain text. */
import { z } from 'zod';
import type { Drawing } from './drawing.ts';

export const ASSURANCES = ['scan', 'prove', 'report'] as const;
export type Assurance = (typeof ASSURANCES)[number];

export type Tone = 'good' | 'warn' | 'bad' | 'plain';

/** A status word, or text with a name or value above it and a quieter note below. */
export type TableCell = string | { badge: string; tone: Tone } | { code?: string; text?: string; note?: string };

export interface Section {
  heading: string;
  intro?: string;
  drawings?: Drawing[];
  columns: string[];
  rows: TableCell[][];
}

export interface Page {
  title: string;
  verdict: { text: string; tone: Tone };
  figures: [label: string, count: number][];
  facts: [label: string, value: string][];
  sections: Section[];
  /** What the report does not show. */
  limits: string;
}

export const assuranceCommands = { assure: z.object({ check: z.enum(ASSURANCES) }) };

export interface AssuranceResults {
  assure: { page: Page; html: string };
}
