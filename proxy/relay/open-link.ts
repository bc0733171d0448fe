import { resolve } from 'node:path';
import { expand } from '../config/variables.ts';
import type { Link } from '../contract/rpc.ts';
import { processLink } from '../links/process-link.ts';
import type { ConnectionSettings } from './settings.ts';

/** Opens a connection to an outside server. A program inherits all of `env` but our own variables. */
export async function openLink(
  settings: ConnectionSettings,
  { configDir, env }: { configDir: string; env: NodeJS.ProcessEnv },
  output: (text: string) => void,
): Promise<Link> {
  if (settings.url) {
    const { httpLink } = await import('../links/http-link.ts');
    return httpLink(settings.url, expand(settings.headers, env), output);
  }
  const inherited = Object.entries(env).filter(([name]) => !/^(INTERLOCK_|ELECTRON_RUN_AS_NODE$)/.test(name));
  return processLink(
    {
      argv: [settings.cmd ?? settings.command ?? [], settings.args].flat(),
      cwd: resolve(configDir, settings.cwd ?? '.'),
      env: { ...Object.fromEntries(inherited), ...expand(settings.env, env) },
    },
    output,
  );
}
