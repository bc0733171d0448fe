import { Bridge, greetHost } from '../client/bridge.ts';
import type { HostFlags } from '../contract/handshake.ts';
import { type Message, messageOf, type RequestId } from '../contract/rpc.ts';
import { parseMessage, stringify } from '../transports/json.ts';
import type { HttpClient } from './connections.ts';
import { type HttpOptions, serveMcpOverHttp } from './http-server.ts';

const REJOIN_MS = 1000;

/**
 * Joins HTTP clients to the config's host, each through a bridge of its own. It is a process apart from the host,
 * so that traffic from the network can neither hold up nor crash the process that owns the arm.
 */
export async function serveGateway(
  configPath: string,
  flags: HostFlags,
  options: HttpOptions,
  warn: (text: string) => void,
) {
  let joined = false;
  // An idle connection keeps the host, and so the arm's state, alive between clients.
  const keepHost = async () => {
    const socket = await greetHost(configPath, { env: {}, flags }, warn);
    joined = true;
    socket.resume().on('close', () => {
      joined = false;
      rejoinLater();
    });
  };
  const rejoinLater = (): unknown => setTimeout(() => keepHost().catch(rejoinLater), REJOIN_MS);

  const accept = (client: HttpClient, subject: string | undefined) => {
    const send = (line: Buffer, answers?: string) => {
      if (answers && client.answer) return client.answer(JSON.parse(answers), line);
      const { during, ...message }: Message & { during?: RequestId } = parseMessage(line.toString());
      client.send(message, during);
    };
    const bridge = new Bridge(configPath, { env: process.env, flags, subject, routed: true }, { send, warn() {} });
    client.onmessage = (message) => bridge.receive(Buffer.from(stringify(message)), message);
    client.onclose = () => void bridge.leave();
    bridge.join().catch((error) => {
      warn(messageOf(error));
      client.close();
    });
  };

  const server = await serveMcpOverHttp({ ...options, healthy: () => joined }, accept);
  await keepHost();
  return server;
}
