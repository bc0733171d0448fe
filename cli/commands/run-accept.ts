import type { Socket } from 'node:net';
import { greetHost } from '../../proxy/client/bridge.ts';
import { acceptedConfig, wholeDigest } from '../../proxy/config/accepted.ts';
import { loadConfig } from '../../proxy/config/load.ts';
import { statePaths } from '../../proxy/config/locate.ts';
import type { HostFlags } from '../../proxy/contract/handshake.ts';
import { withFiles } from '../../proxy/host/config-edit.ts';
import { cellProvider } from '../../servers/provider.ts';

/** Puts exactly the config with this digest in force. Returns the connection to the host that did. */
export async function acceptByDigest(configPath: string, flags: HostFlags, given: string): Promise<Socket> {
  const accept = given.trim().toLowerCase();
  const file = loadConfig(configPath, cellProvider.settings);
  // Checked before a host starts, which would trust a first config whatever it is.
  const known = [
    await withFiles(file, cellProvider),
    acceptedConfig(file, statePaths(configPath), cellProvider.settings),
  ];
  if (!known.some((config) => wholeDigest(config) === accept))
    throw new Error(`${configPath} does not have the digest ${given}. \`interlock check\` prints the one that it has.`);
  return greetHost(configPath, { env: {}, flags, accept }, () => {});
}
