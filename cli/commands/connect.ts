import { HOW_TO_ACCEPT } from '../../proxy/config/accepted.ts';
import { locateConfig } from '../../proxy/config/locate.ts';
import { connectClient, previewImport, type Request, undoConnect, viewClient } from '../../proxy/connect/index.ts';
import type { ClientId, ImportPreview } from '../../proxy/contract/connect.ts';
import { ask, confirm, type GlobalOptions } from '../operator.ts';
import { say, sayJson, warn } from '../output.ts';

type Options = GlobalOptions & { file?: string; rename?: string[] } & {
  [Flag in 'write' | 'import' | 'dryRun' | 'yes' | 'undo' | 'json']?: boolean;
};

const IS_AN_EDIT = `If that config has run before, this is an edit to it. ${HOW_TO_ACCEPT}`;

export async function connect(options: Options, client: ClientId): Promise<void> {
  const configPath = locateConfig(options.config);
  const view = viewClient(configPath, client);
  const request: Request = {
    client,
    file: options.file,
    renames: Object.fromEntries((options.rename ?? []).map(pairOf)),
  };
  if (options.undo) {
    const undone = undoConnect(configPath, request);
    if (options.json) return sayJson(undone);
    say(`${undone.file} no longer starts this config. Restart ${view.label}.`);
    if (undone.restored.length) say(`It has these servers back: ${undone.restored.join(', ')}.`);
    if (undone.configChanged) say(`What was moved into ${configPath} is removed, with its secrets. ${IS_AN_EDIT}`);
    for (const note of undone.notes) say(note);
    return;
  }
  if (!options.write) {
    if (options.json) sayJson(view);
    else console.log(view.snippet);
    return warn(`This belongs in ${view.file}. Add --write to have it put there.`);
  }
  let preview = options.import ? previewImport(configPath, request) : undefined;
  if (preview && options.dryRun) return options.json ? sayJson(preview) : show(preview);
  if (preview && !options.json) {
    const asks = process.stdin.isTTY && process.stdout.isTTY && !options.yes && preview.servers.length > 0;
    for (const { name, as } of preview.servers.filter(({ clashes }) => asks && clashes)) {
      const chosen = (await ask(`The name of ${name} is taken. Import it as [${as}]: `)).trim();
      if (chosen) request.renames = { ...request.renames, [name]: chosen };
    }
    preview = previewImport(configPath, request);
    show(preview);
    if (asks && !(await confirm('Import?'))) return say('Nothing was changed.');
  }
  const done = connectClient(configPath, { ...request, importServers: options.import, digest: preview?.digest });
  if (options.json) return sayJson(done);
  say(`${done.file} starts Interlock. Restart ${view.label} to connect.`);
  if (done.dropped) say(`It no longer reaches the servers of ${done.dropped}.`);
  if (done.backup) say(`Its earlier content is in ${done.backup}.`);
  if (done.imported.length) say(`Moved into ${configPath}: ${done.imported.join(', ')}. ${IS_AN_EDIT}`);
  const where = `${options.file ? ` --file "${options.file}"` : ''}${options.config ? ` --config "${configPath}"` : ''}`;
  say(`To take it back: interlock connect ${client} --undo${where}`);
}

function pairOf(given: string): [string, string] {
  const [, name, as] = /^(.+)=([^=]*)$/s.exec(given) ?? [];
  if (name === undefined || as === undefined) throw new Error('Give --rename as OLD=NEW.');
  return [name, as];
}

function show({ file, servers, skipped, effects }: ImportPreview): void {
  say(servers.length ? `These servers will move from ${file} behind Interlock:` : `${file} has no server to move.`);
  for (const { name, as, notes } of servers) {
    say(`  ${name}${as === name || name.startsWith(`${as} (`) ? '' : `, as ${as}`}`);
    for (const note of notes) say(`    ${note}`);
  }
  for (const effect of effects) say(effect);
  for (const { name, reason } of skipped) say(`${name} stays outside Interlock: ${reason}.`);
}
