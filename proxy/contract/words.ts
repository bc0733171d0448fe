/** Wording that the console shows, and that the timeline's index must therefore know too. */

import type { Taint } from './calls.ts';
export const duration = (ms: number): string => (ms < 1000 ? `${ms || '<1'} ms` : `${(ms / 1000).toFixed(1)} s`);

export const sentence = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1).replaceAll('_', ' ');

/** A refusal is worded for a model: a code, then the fact in one sentence, then advice on tools. */
export const factOf = (refusal: string): string => refusal.replace(/^[a-z_]+: (.*?\.)(?: [A-Z].*)?$/s, '$1');

/** The same words for the card, the terminal and the log. */
export function describeTaint({ source, callId, at, detail = 'untrusted content', later }: Taint): string {
  const when = at === undefined ? '' : ` at ${new Date(at).toTimeString().slice(0, 8)}`;
  const since = later > 0 ? ` ${later} later ${later === 1 ? 'call' : 'calls'} brought more.` : '';
  return `${source} returned ${detail}${when}${callId ? ` (call ${callId})` : ''}.${since}`;
}
