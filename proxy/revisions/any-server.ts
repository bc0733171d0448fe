import { isObject, type Peer, RpcError } from '../contract/rpc.ts';
import { type Channel, type ClientGreeting, REVISIONS, type ServerGreeting } from './protocol.ts';
import { type Ask, StatelessServer } from './stateless-server.ts';

/** What a server says of itself, without the fields that have the wrong type. */
function greetingOf(given: unknown): ServerGreeting {
  if (!isObject(given)) throw new Error('its greeting is not an object');
  const { capabilities, instructions } = given;
  return {
    capabilities: isObject(capabilities) ? capabilities : {},
    instructions: typeof instructions === 'string' ? instructions : undefined,
  };
}

/**
 * Finds a revision that the server speaks, on the one connection, so that no server is started twice. Some older
 * stdio servers fall silent at a request before `initialize`, so there that comes first.
 */
export async function greetServer(
  peer: Peer,
  client: ClientGreeting,
  options: { overHttp: boolean; timeoutMs: number; ask: Ask },
) {
  const { overHttp, timeoutMs, ask } = options;
  const initialize = async () => {
    const greeting = await peer.request<unknown>(
      'initialize',
      { protocolVersion: REVISIONS[0], ...client },
      { timeoutMs },
    );
    peer.notify('notifications/initialized');
    return { channel: peer as Channel, greeting: greetingOf(greeting) };
  };
  const discover = async () => {
    const server = new StatelessServer(peer, client, ask);
    return { channel: server as Channel, greeting: greetingOf(await server.discover(timeoutMs)) };
  };
  if (overHttp) return discover().catch(initialize);
  return initialize().catch((error) =>
    error instanceof RpcError ? discover().catch(() => Promise.reject(error)) : Promise.reject(error),
  );
}
