import {
  InsufficientScopeError,
  type JSONRPCMessage,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import { ErrorCode, isObject, type Message, messageOf, type Transport, UNDELIVERED } from '../contract/rpc.ts';
import { mapStrings } from '../guard/strings.ts';
import { isStateless, STATELESS_REVISION } from '../revisions/stateless.ts';
import { Bearer } from './bearer.ts';
import { mayHoldExactNumber, parseMessage, tagged, untagged } from './json.ts';
import { MirroredHeaders } from './mirrored-headers.ts';
import { boundedResponse, describeFailure, type Fetch, outboundFetch, statusOf } from './outbound-fetch.ts';

/** What an HTTP+SSE server answers when `initialize` is posted to it. */
const OLDER_TRANSPORT: unknown[] = [400, 404, 405];
/** How long the other requests of an expired session get to be turned away too. */
const DRAIN_MS = 1000;

export interface Remote {
  /** For the advice to log in. */
  name: string;
  url: string;
  headers: Record<string, string>;
  env: NodeJS.ProcessEnv;
  needsLogin?(): void;
}

/** A Streamable HTTP server, or else an HTTP+SSE one. A request whose stream breaks is reported as lost, and never sent again. */
export async function httpTransport({ name, url, headers, env, needsLogin }: Remote, output: (text: string) => void) {
  const outbound = outboundFetch(env);
  const bearer = new Headers(headers).has('authorization') ? undefined : new Bearer(url, outbound);
  const fetch: Fetch = async (to, given) => {
    const init = { ...given, body: given?.body && untagged(`${given.body}`) };
    return boundedResponse(await (bearer ? bearer.fetch(to, init) : outbound(to, init)), see);
  };
  const options = { requestInit: { headers }, fetch };
  const streamable = new StreamableHTTPClientTransport(new URL(url), options);
  let older: SSEClientTransport | undefined;
  const mirrored = new MirroredHeaders();
  /** A stateless request is cancelled by closing its stream. */
  const open = new Map<unknown, AbortController | undefined>();
  /** Requests that the server turned away because it no longer knows the session. */
  const turnedAway: Message['id'][] = [];
  let posting = 0;
  let repeatsToken = false;

  /** The SDK rounds long numbers, so an answer that may hold one is read here too. */
  const exact = new Map<unknown, Message>();
  const see = (json: string) => {
    if (bearer?.isIn(json)) repeatsToken = true;
    if (!mayHoldExactNumber(json)) return;
    try {
      const answer = parseMessage(json);
      if (answer.result && open.has(answer.id)) exact.set(answer.id, answer);
    } catch {
      // The SDK reports it.
    }
  };

  const lose = (id: Message['id'], message: string, data?: typeof UNDELIVERED) => {
    exact.delete(id);
    if (open.delete(id)) transport.onmessage?.({ jsonrpc: '2.0', id, error: { code: ErrorCode.lost, message, data } });
  };

  /** The transport's owner connects anew. */
  const end = () => {
    for (const id of turnedAway.splice(0)) lose(id, 'its session had expired', UNDELIVERED);
    void (older ?? streamable).close();
  };

  const explain = (error: unknown) => {
    const lacksScope = error instanceof InsufficientScopeError;
    if (!lacksScope && statusOf(error) !== 401) return describeFailure(error, bearer?.conceal);
    const status = lacksScope ? 'HTTP 403 Forbidden' : 'HTTP 401 Unauthorized';
    if (!bearer) return `${status}: it refuses the Authorization header of its entry`;
    needsLogin?.();
    const how = `Log in with \`interlock login ${name}\`, or under Tools in the console`;
    return `${status}: ${lacksScope ? 'the login lacks a permission' : 'the user is not logged in'}. ${how}`;
  };

  const failed = (error: unknown, { method }: Message, request: Message['id']) => {
    const [status, why] = [statusOf(error), explain(error)];
    const greets = method === 'initialize' || method === 'server/discover';
    const inSession = !greets && Boolean(older ?? streamable.sessionId);
    // The specification asks for 404. Many servers answer 400, and say why.
    if (inSession && (status === 404 || (status === 400 && /session/i.test(messageOf(error))))) {
      if (turnedAway.push(request) === 1) setTimeout(end, DRAIN_MS).unref();
      return;
    }
    // A failed greeting is told as the server's problem.
    if (!greets) output(`${why}\n`);
    lose(request, why);
    const isGone = inSession && (status === 400 || error instanceof TypeError);
    if (isGone || (status === 401 && method === 'tools/list')) end();
  };

  const fallBack = async (initialize: JSONRPCMessage, refusal: unknown) => {
    const sse = new SSEClientTransport(new URL(url), options);
    older = sse;
    await sse.start().catch((error) => {
      throw statusOf(error) === 401 ? error : refusal;
    });
    sse.onmessage = receive;
    sse.onclose = () => transport.onclose?.();
    // The session ends with its stream. The SDK would open another, which nobody has greeted.
    sse.onerror = (error) => error instanceof SseError && end();
    await sse.send(initialize);
  };

  const transport: Transport = {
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
      const outgoing = (
        params?.arguments ? { ...message, params: { ...params, arguments: tagged(params.arguments) } } : message
      ) as JSONRPCMessage;
      posting++;
      let sending =
        older?.send(outgoing) ??
        streamable.send(outgoing, {
          requestSignal: abort?.signal,
          headers: abort && method === 'tools/call' ? mirrored.for(params) : undefined,
          onRequestStreamEnd: () => lose(request, 'its stream ended without an answer'),
        });
      if (method === 'initialize' && !older)
        sending = sending.catch((error) =>
          OLDER_TRANSPORT.includes(statusOf(error)) ? fallBack(outgoing, error) : Promise.reject(error),
        );
      void sending
        .catch((error) => abort?.signal.aborted || failed(error, message, request))
        .then(() => --posting === 0 && turnedAway.length > 0 && end());
    },
    close() {
      streamable.terminateSession().then(end, end);
    },
  };

  function receive(received: JSONRPCMessage): void {
    const message = ('result' in received && exact.get(received.id)) || (received as Message);
    const result = isObject(message.result) ? message.result : {};
    if (!message.method) for (const known of [open, exact]) known.delete(message.id);
    if (result.serverInfo && typeof result.protocolVersion === 'string')
      (older ?? streamable).setProtocolVersion(result.protocolVersion);
    if (result.supportedVersions) streamable.setProtocolVersion(STATELESS_REVISION);
    if (result.resultType && Array.isArray(result.tools)) mirrored.learn(result.tools);
    const conceal = repeatsToken && bearer?.conceal;
    transport.onmessage?.(conceal ? mapStrings(message, { text: conceal, key: conceal }) : message);
  }
  streamable.onmessage = receive;
  streamable.onclose = () => transport.onclose?.();
  await streamable.start();
  return transport;
}
