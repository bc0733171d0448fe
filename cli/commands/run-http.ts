import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { acceptedConfig, HOW_TO_ACCEPT } from '../../proxy/config/accepted.ts';
import { loadConfig } from '../../proxy/config/load.ts';
import { statePaths } from '../../proxy/config/locate.ts';
import { isLoopback } from '../../proxy/config/settings/gateway.ts';
import type { HostFlags } from '../../proxy/contract/handshake.ts';
import { serveGateway } from '../../proxy/gateway/gateway.ts';
import { cellProvider } from '../../servers/provider.ts';
import { say, warn } from '../output.ts';

export interface ListenOptions {
  host?: string;
  port?: number;
  tlsCert?: string;
  tlsKey?: string;
}

export async function runHttp(configPath: string, flags: HostFlags, listen: ListenOptions): Promise<void> {
  const { host = '127.0.0.1', port = 8765, tlsCert, tlsKey } = listen;
  if (!tlsCert !== !tlsKey) throw new Error('Give --tls-cert and --tls-key together.');
  const tls = tlsCert && tlsKey ? { cert: readFileSync(tlsCert), key: readFileSync(tlsKey) } : undefined;
  const file = loadConfig(configPath, cellProvider.settings);
  const { auth } = acceptedConfig(file, statePaths(configPath), cellProvider.settings).settings;
  if (!isDeepStrictEqual(auth, file.settings.auth))
    throw new Error(`The auth section of ${configPath} has been edited. ${HOW_TO_ACCEPT} Or use --accept.`);
  const { url } = await serveGateway(configPath, flags, { host, port, tls, auth }, warn);
  if (!tls && !isLoopback(host))
    warn('Without --tls-cert, tokens travel in the clear unless a TLS proxy stands in front.');
  say(`MCP: ${url}`);
}
