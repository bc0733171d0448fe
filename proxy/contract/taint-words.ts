import type { Taint } from './calls.ts';

/** The same words for the card, the terminal and the log. */
export function describeTaint({ source, callId, at, detail = 'untrusted content', later }: Taint): string {
  const when = at === undefined ? '' : ` at ${new Date(at).toTimeString().slice(0, 8)}`;
  const since = later > 0 ? ` ${later} later ${later === 1 ? 'call' : 'calls'} brought more.` : '';
  return `${source} returned ${detail}${when}${callId ? ` (call ${callId})` : ''}.${since}`;
}
