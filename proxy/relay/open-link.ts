import { resolve } from 'node:path';
import { childEnvironment } from '../../common/environment.ts';
import { expand } from '../../common/variables.ts';
import type { ConnectionSettings } from '../config/settings/connection.ts';
import type { Link } from '../contract/rpc.ts';
import { processLink } from '../links/process-link.ts';

/** Opens a connection to an outside server. `env` fills in its entry's variables, and only its safe part is inherited. */
export async function openLink(
  settings: ConnectionSettings,
  { configDir, env }: { configDir: string; env: NodeJS.ProcessEnv },
  output: (text: string) => void,
): Promise<Link> {
  if (settings.url) {
    const { httpLink } = await import('../links/http-link.ts');
    return httpLink(settings.url, expand(settings.headers, env), output);
  }
  return processLink(
    {
      argv: [settings.cmd ?? settings.command ?? [], settings.args].flat(),
      cwd: resolve(configDir, settings.cwd ?? '.'),
      env: childEnvironment(env, expand(settings.env, env)),
    },
    output,
  );
}
