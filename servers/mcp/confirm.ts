import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import type { RequestId } from '@modelcontextprotocol/sdk/types.js';
import type { Preview } from '../../common/cell.ts';
import { Refusal } from '../contract/refusal.ts';

const PATIENCE_MS = 120_000;

/** With no console, the client's own user confirms what is high-risk or gated. Anything but a yes is a no. */
export async function confirm(
  server: Server,
  { summary, risk, warnings = [], gate }: Preview,
  call: { requestId: RequestId; signal: AbortSignal },
) {
  const why = warnings.join(' ') || `It needs approval: ${gate}.`;
  if (!server.getClientCapabilities()?.elicitation)
    throw new Refusal(
      'no_operator',
      `${why} A person must confirm that, and this client cannot ask one.`,
      gate ? 'Tell the user.' : 'Try another way, or tell the user.',
    );
  const answer = await server
    .elicitInput(
      {
        message: `${risk === 'high' ? 'High risk: ' : ''}${summary}. ${why}`,
        requestedSchema: {
          type: 'object',
          properties: {
            confirm: { type: 'boolean', title: 'Confirm', description: 'The cell is clear. Go ahead.', default: false },
          },
          required: ['confirm'],
        },
      },
      { relatedRequestId: call.requestId, signal: call.signal, timeout: PATIENCE_MS },
    )
    .catch(() => undefined);
  if (answer?.action !== 'accept' || answer.content?.confirm !== true)
    throw new Refusal(
      'operator_denied',
      'The user did not confirm it, so nothing ran.',
      'Ask them what to do instead.',
    );
}
