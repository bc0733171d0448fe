import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { jsonSchema } from '../../proxy/config/schema.ts';
import { shippedFile } from '../../proxy/config/shipped.ts';
import { cellProvider } from '../../servers/provider.ts';
import type { GlobalOptions } from '../operator.ts';
import { say } from '../output.ts';

const SCHEMA_FILE = 'interlock.schema.json';

export function init({ config, policy, force }: GlobalOptions & { policy: string; force?: boolean }, given?: string) {
  const place = given ?? config ?? '.';
  const isFolder = /[/\\]$/.test(place) || statSync(place, { throwIfNoEntry: false })?.isDirectory();
  const path = resolve(place, isFolder ? 'interlock.yaml' : '');
  if (existsSync(path) && !force) throw new Error(`${path} exists. Add --force to replace it.`);

  const starter = readFileSync(shippedFile(`#assets/policies/${policy}.yaml`), 'utf8');
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `# yaml-language-server: $schema=./${SCHEMA_FILE}\n${starter}`);
  writeFileSync(join(dirname(path), SCHEMA_FILE), `${JSON.stringify(jsonSchema(cellProvider.settings), null, 2)}\n`);
  say(`Wrote the ${policy} policy to ${path}, and ${SCHEMA_FILE} beside it for your editor.`);
  if (isFolder && existsSync(join(dirname(path), 'warden.yaml'))) say('It now takes the place of warden.yaml there.');
  say(`Next: interlock console${path === resolve('interlock.yaml') ? '' : ` --config "${path}"`}`);
}
