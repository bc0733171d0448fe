import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { jsonSchema } from '../../proxy/config/schema.ts';
import { writeStarter } from '../../proxy/config/shipped.ts';
import { cellProvider } from '../../servers/provider.ts';
import type { GlobalOptions } from '../operator.ts';
import { say } from '../output.ts';

const SCHEMA_FILE = 'interlock.schema.json';

export function init({ config, policy, force }: GlobalOptions & { policy: string; force?: boolean }, given?: string) {
  const place = given ?? config ?? '.';
  const isFolder = /[/\\]$/.test(place) || statSync(place, { throwIfNoEntry: false })?.isDirectory();
  const path = resolve(place, isFolder ? 'interlock.yaml' : '');
  if (existsSync(path) && !force) throw new Error(`${path} exists. Add --force to replace it.`);

  mkdirSync(dirname(path), { recursive: true });
  writeStarter(path, policy, `# yaml-language-server: $schema=./${SCHEMA_FILE}\n`);
  writeFileSync(join(dirname(path), SCHEMA_FILE), `${JSON.stringify(jsonSchema(cellProvider.settings), null, 2)}\n`);
  say(`Wrote the ${policy} policy to ${path}, with ${SCHEMA_FILE} for your editor and data/ for its example server.`);
  if (isFolder && existsSync(join(dirname(path), 'warden.yaml'))) say('It now takes the place of warden.yaml there.');
  say(`Next: interlock console${path === resolve('interlock.yaml') ? '' : ` --config "${path}"`}`);
}
