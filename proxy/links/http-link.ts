import { type JSONRPCMessage, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { ErrorCode, isObject, type Link, type Message, messageOf } from '../contract/rpc.ts';
import { isStateless, STATELESS_REVISION } from '../revisions/stateless.ts';
import { boundedFetch } from './bounded-fetch.ts';
import { mayHoldExactNumber, parseMessage, tagged, untagged } from './json.ts';
import { MirroredHeaders } from './mirrored-headers.ts';

/** A Streamable HTTP server. A request whose stream breaks is reported as lost, and never sent again. */
export async function httpLink(url: string, headers: Record<string, string>, output: (text: string) => void) {
  const transport = new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers },
    fetch: (to, init) => boundedFetch(to, { ...init, body: init?.body && untagged(`${init.body}`) }, keepExact),
  });
  const mirrored = new MirroredHeaders();
  /** A stateless request is cancelled by closing its stream. */
  const open = new Map<unknown, AbortController | undefined>();

  /** The SDK rounds long numbers, so an answer that may hold one is read here too. */
  const exact = new Map<unknown, Message>();
  const keepExact = (json: string) => {
    if (!mayHoldExactNumber(json)) return;
    try {
      const answer = parseMessage(json);
      if (answer.result && open.has(answer.id)) exact.set(answer.id, answer);
    } catch {
      // The SDK reports it.
    }
  };

  const lose = (id: Message['id'], message: string) => {
    exact.delete(id);
    if (open.delete(id)) link.onmessage?.({ jsonrpc: '2.0', id, error: { code: ErrorCode.lost, message } });
  };

  const link: Link = {
    send(message) {
      const { id, method, params } = message;
      const cancelled = method === 'notifications/cancelled' ? params?.requestId : undefined;
      const stream = open.get(cancelled);
      open.delete(cancelled);
      exact.delete(cancelled);
      if (stream) return stream.abort();

      const abort = isStateless(message) ? new AbortController() : undefined;
      const request = method && id !== undefined ? id : undefined;
      if (request !== undefined) open.set(request, abort);
      const outgoing = params?.arguments
        ? { ...message, params: { ...params, arguments: tagged(params.arguments) } }
        : message;
      transport
        .send(outgoing as JSONRPCMessage, {
          requestSignal: abort?.signal,
          headers: abort && method === 'tools/call' ? mirrored.for(params) : undefined,
          onRequestStreamEnd: () => lose(request, 'its stream ended without an answer'),
        })
        .catch((error) => {
          if (abort?.signal.aborted) return;
          if (method !== 'server/discover') output(`${messageOf(error)}\n`);
          // The session has expired, or the server is gone: the link's owner connects anew.
          if (transport.sessionId && [undefined, 400, 404].includes(error.status)) void transport.close();
          else lose(request, messageOf(error));
        });
    },
    close() {
      const close = () => transport.close();
      transport.terminateSession().then(close, close);
    },
  };

  transport.onmessage = (received) => {
    const message = ('result' in received && exact.get(received.id)) || (received as Message);
    const result = isObject(message.result) ? message.result : {};
    if (!message.method) for (const known of [open, exact]) known.delete(message.id);
    if (result.serverInfo && typeof result.protocolVersion === 'string')
      transport.setProtocolVersion(result.protocolVersion);
    if (result.supportedVersions) transport.setProtocolVersion(STATELESS_REVISION);
    if (result.resultType && Array.isArray(result.tools)) mirrored.learn(result.tools);
    link.onmessage?.(message);
  };
  transport.onclose = () => link.onclose?.();
  await transport.start();
  return link;
}
