/** Approved arguments that are too long for their request's record follow it in the chain, in parts. */
import { hash } from 'node:crypto';
import type { AuditRecord, Entry } from '../contract/records.ts';
import { hashHolds } from './chain.ts';
import { lineFilter } from './filter.ts';
import { recordOn } from './rows.ts';
import { readLines, START } from './segments.ts';

export const ARGUMENTS_PART = 'arguments_part';

/** At six bytes a character, a part still fits in a line. */
const PART_LENGTH = 512 * 1024;

export function* partsOf(json: string): Generator<Entry> {
  for (let start = 0; start < json.length; ) {
    let end = start + PART_LENGTH;
    // Not every language can join the halves of a surrogate pair.
    if (/[\udc00-\udfff]/.test(json.charAt(end))) end++;
    yield { phase: 'system', event: ARGUMENTS_PART, arguments: json.slice(start, end) };
    start = end;
  }
}

/**
 * A call's redacted arguments as JSON, checked against its request's digest. Throws if the log does not hold them all.
 * It reads the log from `from` until the call's end, so it is for a command or a worker and not for the host's thread.
 */
export function wholeArguments(log: string, callId: string, from = START): string {
  const ofCall = lineFilter({ call: callId });
  let request: AuditRecord | undefined;
  let json = '';
  for (const { text } of readLines(log, from)) {
    if (!ofCall(text)) continue;
    const record = recordOn(text);
    if (!hashHolds(text, record.prev_hash)) throw new Error(`Record ${record.seq} does not match its hash.`);
    if (record.event === ARGUMENTS_PART) json += record.arguments;
    else if (record.phase === 'request') request = record;
    else break;
  }
  if (!request) throw new Error(`The log holds no call ${callId}.`);
  const whole = json || (request.arguments ?? '');
  if (hash('sha256', whole) === request.arguments_digest) return whole;
  throw new Error(
    json
      ? `The arguments of call ${callId} do not match their digest.`
      : `The log holds only the start of the arguments of call ${callId}. See them with --json.`,
  );
}
