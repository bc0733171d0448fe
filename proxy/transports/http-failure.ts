import { STATUS_CODES } from 'node:http';
import { messageOf } from '../contract/rpc.ts';

const MAX_QUOTED = 300;
/** How the SDK's transports begin the message of a failed POST. The older one gives the status only there. */
const POST_FAILED = /^Error POSTing to endpoint(?: \(HTTP (\d+)\))?: /;

export function statusOf(error: unknown): number | undefined {
  const { status, code } = Object(error);
  const given = status ?? POST_FAILED.exec(messageOf(error))?.[1] ?? code;
  return Number(given) in STATUS_CODES ? Number(given) : undefined;
}

/** One line with the status, or the cause that `fetch` hides. `conceal` goes first, since half a secret is not recognised. */
export function describeFailure(error: unknown, conceal = (text: string) => text): string {
  const status = statusOf(error);
  let cause = error;
  while (cause instanceof Error && cause.cause instanceof Error) cause = cause.cause;
  const said = conceal(messageOf(cause) || `${Object(cause).code}`)
    .replace(POST_FAILED, '')
    .replace(/^\s*<.*|^SSE error: Non-200.*/s, '');
  const words = said.length > MAX_QUOTED ? said.slice(0, MAX_QUOTED).replace(/\S*$/, '…') : said;
  return [status && `HTTP ${status} ${STATUS_CODES[status]}`, words.replace(/\s+/g, ' ').trim()]
    .filter(Boolean)
    .join(': ');
}
