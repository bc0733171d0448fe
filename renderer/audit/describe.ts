import type { AuditRecord, Phase, TimelineRow } from '../../proxy/contract/records.ts';
import { sentence } from '../ui/words.ts';

const NUMBER_LIST = /\[\n[-+\d.e,\s]+\]/g;
const MAX_GIST = 200;
const TASK = /task_id\\?":\\?"([\w-]{1,100})/;

const DECISIONS = new Map(
  Object.entries({ allow: 'Allowed', gate: 'Gated', deny: 'Blocked', approved: 'Approved', denied: 'Denied' }),
);
export const decisionOf = ({ decision = '' }: { decision?: string }): string => DECISIONS.get(decision) ?? decision;

export function partsOf({ records }: TimelineRow) {
  const phase = (name: Phase) => records.find((record) => record.phase === name);
  const first = records[0] as AuditRecord;
  const [approval, response] = [phase('approval'), phase('response')];
  const isCall = first.call_id !== undefined;
  const waiting = first.decision === 'gate' && !approval && !response;
  // A move's call returns as the motion begins, and how that ended is a record of its own.
  const task =
    first.plan_digest && response?.outcome === 'completed' ? TASK.exec(response.result ?? '')?.[1] : undefined;
  const outcome = task ? 'started' : (response?.outcome ?? (waiting ? 'waiting' : isCall ? 'running' : ''));
  const faulty = outcome === 'failed' || outcome === 'unknown';
  const tool = first.tool === undefined ? '' : [first.server, first.tool].filter(Boolean).join(' / ');
  const event = first.phase === 'pin' ? `tool ${first.event}` : (first.event ?? first.phase);
  return {
    first,
    approval,
    response,
    isCall,
    task,
    tool,
    event: isCall ? '' : sentence(event),
    outcome: sentence(outcome),
    tone: waiting ? 'waiting' : faulty ? 'fault' : response?.outcome === 'completed' ? 'muted' : undefined,
  };
}

/** A line's worth of text, with a JSON object's outer braces and the quotes around its keys left out. */
export const gistOf = (text = ''): string =>
  (text.startsWith('{') ? text.slice(1, -1) : text).slice(0, MAX_GIST).replace(/(^|[,{])"(\w+)":/g, '$1 $2: ');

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
