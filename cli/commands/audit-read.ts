/** These read the log itself and never the index. They verify it afterwards, so that no filter hides a break. */
import { createWriteStream, existsSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { wholeArguments } from '../../proxy/audit/arguments.ts';
import { cut } from '../../proxy/audit/chain.ts';
import { CSV_HEADER, csvOf } from '../../proxy/audit/csv.ts';
import { type Filters, lineFilter } from '../../proxy/audit/filter.ts';
import { storedHeads } from '../../proxy/audit/owners.ts';
import { decoded, lineAt, type Place, placeOf, recordOn } from '../../proxy/audit/rows.ts';
import { linesOf, readChunks, readSegment, segmentsFrom } from '../../proxy/audit/segments.ts';
import { Verifier } from '../../proxy/audit/verify.ts';
import type { AuditRecord } from '../../proxy/contract/records.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { ExitCode, say, warn } from '../output.ts';
import { existingLog, type LogOptions } from './audit.ts';

const MAX_SHOWN = 160;

export async function show(options: LogOptions & Filters & { limit: number; arguments?: boolean }): Promise<void> {
  const log = existingLog(options);
  if (options.arguments) return showArguments(log, options.call);
  const places = newest(log, lineFilter(options), Math.floor(options.limit));
  await pour(function* () {
    for (const place of places) {
      const line = lineAt(log, place);
      yield `${visible(options.json ? decoded(line) : summaryOf(recordOn(line)))}\n`;
    }
  });
  if (places.length === 0 && !options.json) say('No record matches.');
  warnIfBroken(log);
}

async function showArguments(log: string, call: string | undefined): Promise<void> {
  if (!call) throw new Error('--arguments needs --call, with the call_id that --json shows.');
  const json = wholeArguments(log, call);
  // A pipe gets the very bytes that the digest covers.
  await pour(() => [process.stdout.isTTY ? `${visible(json)}\n` : json]);
  warnIfBroken(log);
}

/** Only places are kept, since a line can be long. */
function newest(log: string, matches: (line: string) => boolean, limit: number): Place[] {
  let places: Place[] = [];
  for (const segment of segmentsFrom(log).reverse()) {
    let found: Place[] = [];
    for (const chunk of readSegment(log, { segment, offset: 0 })) {
      for (const line of linesOf(chunk)) if (matches(line.text)) found.push(placeOf(line));
      if (found.length > 2 * limit) found = found.slice(-limit);
    }
    places = found.concat(places).slice(-limit);
    if (places.length === limit) break;
  }
  return places;
}

function summaryOf(record: AuditRecord): string {
  const { seq, ts, phase, event, client, server, tool, decision, outcome, approver } = record;
  const text = record.arguments ?? record.result ?? record.reason ?? record.detail ?? '';
  const subject = tool && `${server}__${tool}`;
  const parts = [String(seq).padStart(7), ts, phase.padEnd(8), event, client, subject, decision ?? outcome, approver];
  return [...parts, cut(text, MAX_SHOWN)].filter(Boolean).join('  ').replaceAll('\n', '\\n');
}

export async function exportLog(options: LogOptions & Filters & { format?: string; out?: string }): Promise<void> {
  const log = existingLog(options);
  const { out } = options;
  if (out && existsSync(out)) throw new Error(`${out} exists. Name a new file.`);
  const csv = options.format ? options.format === 'csv' : /\.csv$/i.test(out ?? '');
  const matches = lineFilter(options);
  function* pieces() {
    if (csv) yield CSV_HEADER;
    for (const chunk of readChunks(log)) {
      const lines = Array.from(linesOf(chunk), ({ text }) => text).filter(matches);
      if (lines.length > 0) yield csv ? csvOf(lines.map(recordOn)) : Buffer.from(`${lines.join('\n')}\n`, 'latin1');
    }
  }
  await pour(pieces, out);
  warnIfBroken(log);
}

/** Writes no faster than the reader reads, to a new file or else to standard output. */
async function pour(pieces: () => Iterable<string | Buffer>, out?: string): Promise<void> {
  const stream = out ? createWriteStream(out, { flags: 'wx', mode: 0o600 }) : process.stdout;
  await pipeline(pieces, stream, { end: out !== undefined }).catch((error) => {
    // A reader such as `head` has seen enough.
    if (error.code !== 'EPIPE') throw error;
  });
}

function warnIfBroken(log: string): void {
  const verification = new Verifier(log, { witnesses: storedHeads(log) }).runNow();
  if (verification.status !== 'broken') return;
  warn(`the chain is broken at record ${verification.record}: ${verification.problem}.`);
  process.exitCode = ExitCode.found;
}
