import { attempt } from '../../common/latch.ts';
import { CLIENT_FOLDER } from '../../common/variables.ts';
import { Bridge } from '../../proxy/client/bridge.ts';
import { locateConfig } from '../../proxy/config/locate.ts';
import type { HostFlags } from '../../proxy/contract/handshake.ts';
import { lineWriter, MAX_BACKLOG_BYTES, readLines } from '../../proxy/transports/lines.ts';
import type { GlobalOptions } from '../operator.ts';
import { warn } from '../output.ts';
import type { ListenOptions } from './run-http.ts';

export async function run(
  options: GlobalOptions & HostFlags & ListenOptions & { http?: boolean; accept?: string },
): Promise<void> {
  const { config, audit, sealState, anchor, approvalTimeout, http, accept, ...listen } = options;
  const configPath = locateConfig(config);
  attempt(() => Object.assign(process.env, { [CLIENT_FOLDER]: process.cwd() }));
  const flags = { audit, sealState, anchor, approvalTimeout };
  // Holding the connection keeps the host that has accepted it.
  if (accept) (await (await import('./run-accept.ts')).acceptByDigest(configPath, flags, accept)).unref();
  if (http) return (await import('./run-http.ts')).runHttp(configPath, flags, listen);
  const { stdin, stdout, env } = process;
  const output = lineWriter(stdout);
  const send = (line: Buffer) => {
    if (stdout.writableLength <= MAX_BACKLOG_BYTES) return output.write(line);
    warn(`The client has left ${MAX_BACKLOG_BYTES / 2 ** 20} MiB unread, so it is disconnected.`);
    process.exit(1);
  };
  const bridge = new Bridge(configPath, { env, flags }, { send, warn });
  await bridge.join();
  readLines(stdin, {
    line: (bytes) => bridge.receive(bytes),
    oversized: (start, end) => bridge.receiveOversized(start, end),
  });
  await new Promise((left) => {
    stdin.on('end', left).on('error', left);
    stdout.on('error', left);
  });
  await bridge.leave();
  await output.end();
  process.exit();
}
