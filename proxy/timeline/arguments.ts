/** Approved arguments that are too long for their request's record follow it in the chain, in parts. */
import { hash } from 'node:crypto';
import { hashHolds } from '../audit/chain.ts';
import type { LogEntry } from '../contract/records.ts';
import { type LogRow, type RowLine, readLine } from './rows.ts';

export const ARGUMENTS_PART = 'arguments_part';

/** At six bytes a character, a part still fits in a line. */
const PART_LENGTH = 512 * 1024;

export function* partsOf(json: string): Generator<LogEntry> {
  for (let start = 0; start < json.length; ) {
    let end = start + PART_LENGTH;
    // Not every language can join the halves of a surrogate pair.
    if (/[\udc00-\udfff]/.test(json.charAt(end))) end++;
    yield { phase: 'system', event: ARGUMENTS_PART, arguments: json.slice(start, end) };
    start = end;
  }
}

/** A call's redacted arguments as JSON, checked against its request's digest. Throws if the log does not hold them all. */
export function wholeArguments(log: string, { lines, parts }: LogRow): string {
  const intact = ({ text, record }: RowLine) => {
    if (!hashHolds(text, record.prev_hash)) throw new Error(`Record ${record.seq} does not match its hash.`);
    return record;
  };
  const request = intact(lines[0] as RowLine);
  const json = parts.map((part) => intact(readLine(log, part)).arguments).join('');
  const whole = json || (request.arguments ?? '');
  if (hash('sha256', whole) === request.arguments_digest) return whole;
  throw new Error(
    json
      ? `The arguments of call ${request.call_id} do not match their digest.`
      : `The log holds only the start of the arguments of call ${request.call_id}.`,
  );
}
