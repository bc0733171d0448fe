/** These read the log itself and never the index. They verify all of it, so that no filter hides a break. */

import { createWriteStream, existsSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { cut } from '../../proxy/audit/chain.ts';
import { storedHeads } from '../../proxy/audit/owners.ts';
import { linesOf, readChunks, START, segmentsFrom } from '../../proxy/audit/segments.ts';
import { Verifier } from '../../proxy/audit/verify.ts';
import type { RowFilter } from '../../proxy/contract/audit.ts';
import type { AuditRecord, Phase, TimelineRow, Verification } from '../../proxy/contract/records.ts';
import { clientOf, factsOf } from '../../proxy/contract/row-facts.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { fits, problemWith } from '../../proxy/patterns/globs.ts';
import { wholeArguments } from '../../proxy/timeline/arguments.ts';
import { CSV_HEADER, csvOf, jsonLinesOf } from '../../proxy/timeline/export.ts';
import { FIELDS, passes } from '../../proxy/timeline/filter.ts';
import { readRows } from '../../proxy/timeline/row-builder.ts';
import {
  type Breaks,
  breaksIn,
  checked,
  decoded,
  type LogRow,
  placesOf,
  type RowLine,
  type RowPlaces,
  readRow,
} from '../../proxy/timeline/rows.ts';
import { ExitCode, say, warn } from '../output.ts';
import { existingLog, type LogOptions } from './audit.ts';

const MAX_SHOWN = 160;
/** Output is written in pieces of about this many characters. */
const PIECE_LENGTH = 1 << 16;

/** The console's filters, with a glob for the tool, and with the log's own words for the policy's decision. */
interface Filters extends Partial<Omit<RowFilter, 'text' | 'decision'>> {
  decision?: RowFilter['decision'] | 'allow' | 'gate' | 'deny';
  search?: string;
  call?: string;
  phase?: Phase;
}

/** A log, and what verifying it found. */
interface Verified {
  log: string;
  verification: Verification;
  breaks: Breaks;
}

function verified(log: string): Verified {
  const verification = new Verifier(log, { witnesses: storedHeads(log) }).runNow();
  return { log, verification, breaks: breaksIn(verification) };
}

const isFiltered = (filters: Filters) =>
  ([...FIELDS, 'view', 'since', 'until', 'search', 'call', 'phase'] as const).some((name) => name in filters);

function* matching(
  { log, breaks }: Verified,
  filters: Filters,
  from = START,
): Generator<LogRow & { shown: TimelineRow }> {
  const { tool: glob, call, phase, search: text = '', view = 'all', client, server } = filters;
  const problem = glob && problemWith(glob);
  if (problem) throw new Error(`--tool ${glob}: ${problem}`);
  const byPolicy = ['allow', 'gate', 'deny'].find((action) => action === filters.decision);
  const decision = byPolicy ? undefined : (filters.decision as RowFilter['decision']);
  const rest = passes({ ...filters, view, text: '', decision, tool: undefined });
  const hasWords = passes({ view: 'all', text });
  // Unlike the console's index, this can also find a part of a word, or of a digest.
  const holdsText = ({ record }: RowLine) =>
    Object.values(record).some((value) => `${value}`.toLowerCase().includes(text.toLowerCase()));
  // What the first record alone decides is asked first, since checking a row takes longer than reading it.
  const mayPass = (first: AuditRecord) =>
    (!call || first.call_id === call) &&
    (!client || first.client === client) &&
    (!server || first.server === server) &&
    (!byPolicy || first.decision === byPolicy) &&
    (!glob || (!!first.tool && (fits(glob, first.tool) || fits(glob, `${first.server}__${first.tool}`))));
  for (const row of readRows(log, from)) {
    if (!mayPass((row.lines[0] as RowLine).record) || !row.lines.some(inPhase(phase))) continue;
    const shown = checked(row, breaks);
    if (rest(shown) && (hasWords(shown) || row.lines.some(holdsText)))
      yield { lines: row.lines, parts: row.parts, shown };
  }
}

const inPhase = (phase?: Phase) => (line: RowLine) => !phase || line.record.phase === phase;

export async function show(options: LogOptions & Filters & { limit: number; arguments?: boolean }): Promise<void> {
  const source = verified(existingLog(options));
  const { log, breaks } = source;
  if (options.arguments) return showArguments(source, options.call);
  const rows = newest(source, options, Math.floor(options.limit));
  await pour(function* () {
    for (const places of rows) {
      const row = readRow(log, places);
      if (!options.json) yield `${visible(summaryOf(checked(row, breaks)))}\n`;
      else
        for (const line of jsonLinesOf(log, row, breaks, inPhase(options.phase))) yield `${visible(decoded(line))}\n`;
    }
  });
  if (rows.length === 0 && !options.json) say('No record matches.');
  warnIfBroken(source);
}

async function showArguments(source: Verified, call: string | undefined): Promise<void> {
  if (!call) throw new Error('--arguments needs --call, with the call_id that --json shows.');
  const [row] = matching(source, { call });
  if (!row) throw new Error(`The log holds no call ${call}.`);
  const json = wholeArguments(source.log, row);
  // A pipe gets the very bytes that the digest covers.
  await pour(() => [process.stdout.isTTY ? `${visible(json)}\n` : json]);
  warnIfBroken(source);
}

/** Tries the last two segments before the whole log. Only places are kept, since a line can be long. */
function newest(source: Verified, filters: Filters, limit: number): RowPlaces[] {
  const byAge = (a: RowPlaces, b: RowPlaces) => (a.places[0]?.[0] ?? 0) - (b.places[0]?.[0] ?? 0);
  const segments = segmentsFrom(source.log);
  let found: RowPlaces[] = [];
  for (const segment of segments.length > 2 ? [segments.at(-2) as number, START.segment] : [START.segment]) {
    found = [];
    for (const row of matching(source, filters, { segment, offset: 0 })) {
      if (found.push(placesOf(row)) > 2 * limit) found = found.sort(byAge).slice(-limit);
    }
    if (found.length >= limit) break;
  }
  return found.sort(byAge).slice(-limit);
}

function summaryOf(row: TimelineRow): string {
  const { first, decision, approver, outcome, reason } = factsOf(row);
  const { seq, ts, phase, event = phase, call_id, server, tool } = first;
  const subject = [call_id === undefined && event, clientOf(first), tool && `${server}__${tool}`];
  const texts = [first.detail ?? first.arguments, reason].map((text) => cut(text ?? '', MAX_SHOWN));
  const tampered = row.broken && `TAMPERED: ${row.broken}`;
  const parts = [String(seq).padStart(7), ts, tampered, ...subject, decision, approver, outcome, ...texts];
  return parts.filter(Boolean).join('  ').replaceAll('\n', '\\n');
}

export async function exportLog(options: LogOptions & Filters & { format?: string; out?: string }): Promise<void> {
  const { out } = options;
  if (out && existsSync(out)) throw new Error(`${out} exists. Name a new file.`);
  const source = verified(existingLog(options));
  const csv = options.format ? options.format === 'csv' : /\.csv$/i.test(out ?? '');
  await pour(
    () => (csv ? asCsv(source, options) : isFiltered(options) ? asJsonl(source, options) : asItIs(source.log)),
    out,
  );
  warnIfBroken(source);
}

function* asCsv(source: Verified, filters: Filters): Generator<string> {
  yield CSV_HEADER;
  let [rows, length] = [[] as TimelineRow[], 0];
  for (const { lines, shown } of matching(source, filters)) {
    rows.push(shown);
    for (const { text } of lines) length += text.length;
    if (length < PIECE_LENGTH) continue;
    yield csvOf(rows);
    [rows, length] = [[], 0];
  }
  yield csvOf(rows);
}

function* asJsonl(source: Verified, filters: Filters): Generator<Buffer> {
  let piece = '';
  for (const row of matching(source, filters)) {
    for (const line of jsonLinesOf(source.log, row, source.breaks, inPhase(filters.phase))) {
      piece += `${line}\n`;
      if (piece.length < PIECE_LENGTH) continue;
      yield Buffer.from(piece, 'latin1');
      piece = '';
    }
  }
  yield Buffer.from(piece, 'latin1');
}

/** A copy that `audit verify --log` can check. */
function* asItIs(log: string): Generator<Buffer> {
  for (const chunk of readChunks(log)) {
    yield Buffer.from(Array.from(linesOf(chunk), ({ text }) => `${text}\n`).join(''), 'latin1');
  }
}

/** Writes no faster than the reader reads, to a new file or else to standard output. */
async function pour(pieces: () => Iterable<string | Buffer>, out?: string): Promise<void> {
  const stream = out ? createWriteStream(out, { flags: 'wx', mode: 0o600 }) : process.stdout;
  await pipeline(pieces, stream, { end: out !== undefined }).catch((error) => {
    // A reader such as `head` has seen enough.
    if (error.code !== 'EPIPE') throw error;
  });
}

function warnIfBroken({ verification }: Verified): void {
  if (verification.status !== 'broken') return;
  warn(`the chain is broken at record ${verification.record}: ${verification.problem}.`);
  process.exitCode = ExitCode.found;
}
