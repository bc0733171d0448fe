import { resolve } from 'node:path';
import { childEnvironment } from '../../common/environment.ts';
import { expand } from '../../common/variables.ts';
import type { ConnectionSettings } from '../config/settings/connection.ts';
import { fillerFor } from '../config/variables.ts';
import type { Transport } from '../contract/rpc.ts';
import { processTransport } from '../transports/process.ts';

interface Surroundings {
  configDir: string;
  /** Fills in the entry's variables. Only its safe part is inherited. */
  env: NodeJS.ProcessEnv;
  name?: string;
  needsLogin?(): void;
}

export const folderOf = (settings: ConnectionSettings, { configDir, env }: Surroundings): string =>
  resolve(configDir, fillerFor(settings, env)(settings.cwd ?? '.'));

/** Opens a connection to an outside server. */
export async function openTransport(
  settings: ConnectionSettings,
  { configDir, env, name = 'SERVER', needsLogin }: Surroundings,
  output: (text: string) => void,
): Promise<Transport> {
  const filled = fillerFor(settings, env);
  if (settings.url) {
    const { httpTransport } = await import('../transports/http.ts');
    const headers = expand(settings.headers, env);
    return httpTransport({ name, url: filled(settings.url), headers, env, needsLogin }, output);
  }
  return processTransport(
    {
      argv: [settings.cmd ?? settings.command ?? [], settings.args].flat().map(filled),
      cwd: folderOf(settings, { configDir, env }),
      env: childEnvironment(env, expand(settings.env, env)),
    },
    output,
  );
}
