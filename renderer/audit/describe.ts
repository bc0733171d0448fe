import type { AuditRecord, TimelineRow, Verification } from '../../proxy/contract/records.ts';
import { FAULTS, type RowFacts } from '../../proxy/contract/row-facts.ts';

const NUMBER_LIST = /\[\n[-+\d.e,\s]+\]/g;
const MAX_GIST = 200;

export const toolOf = ({ server, tool }: AuditRecord): string => [server, tool].filter(Boolean).join(' / ');

/** The class that colours an outcome. */
export function toneOf({ outcome }: RowFacts): string {
  if (outcome === 'waiting') return 'waiting';
  if (outcome === 'completed' || outcome === 'succeeded') return 'muted';
  return outcome && FAULTS.includes(outcome) ? 'fault' : '';
}

/** Why a row cannot be trusted. Its own hashes may hold while its signature, or the stored head, does not. */
export function faultOf({ broken, records }: TimelineRow, verification?: Verification | null): string | undefined {
  if (broken || verification?.status !== 'broken') return broken;
  const own = verification.breaks.find(({ record }) => records.some(({ seq }) => seq === record));
  return own && `The chain is broken at record ${own.record}: ${own.problem}.`;
}

export const recordsText = ({ records }: TimelineRow): string =>
  records.map((record) => JSON.stringify(record, null, 2)).join('\n');

/** A line's worth of text, with a JSON object's outer braces and the quotes around its keys left out. */
export const gistOf = (text = ''): string =>
  (text.startsWith('{') ? text.slice(1, -1) : text)
    .slice(0, MAX_GIST)
    .replace(/(^|[,{])"(\w+)":/g, '$1 $2: ')
    .trim();

/** Text that is not JSON, such as what the log cut short, stays as it is. */
export function indented(text: string): string {
  try {
    const value = JSON.parse(text);
    // Parsing rounds long numbers and drops repeated keys.
    if (JSON.stringify(value) !== text) return text;
    return JSON.stringify(value, null, 2).replace(NUMBER_LIST, (list) =>
      list.replace(/\s+/g, '').replaceAll(',', ', '),
    );
  } catch {
    return text;
  }
}

/** A result that is one block of text is shown as that text. */
export function readableResult(text: string): string {
  try {
    const { content, structuredContent } = JSON.parse(text);
    const [only] = content;
    const alone = !structuredContent || JSON.stringify(structuredContent) === only.text;
    return indented(content.length === 1 && typeof only.text === 'string' && alone ? only.text : text);
  } catch {
    return indented(text);
  }
}
