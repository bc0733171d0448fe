import { HOW_TO_ACCEPT } from '../../proxy/config/accepted.ts';
import { locateConfig } from '../../proxy/config/locate.ts';
import { connectClient, viewClient } from '../../proxy/connect/index.ts';
import type { ClientId } from '../../proxy/contract/connect.ts';
import type { GlobalOptions } from '../operator.ts';
import { say, sayJson, warn } from '../output.ts';

export function connect(
  options: GlobalOptions & { write?: boolean; import?: boolean; file?: string; json?: boolean },
  client: ClientId,
): void {
  const configPath = locateConfig(options.config);
  const view = viewClient(configPath, client);
  if (!options.write) {
    if (options.json) sayJson(view);
    else console.log(view.snippet);
    warn(`This belongs in ${view.file}. Add --write to have it put there.`);
    return;
  }
  const done = connectClient(configPath, { client, importServers: options.import, file: options.file });
  if (options.json) {
    sayJson(done);
    return;
  }
  say(`${done.file} starts Interlock. Restart ${view.label} to connect.`);
  if (done.backup) say(`Its earlier content is in ${done.backup}.`);
  if (done.imported.length)
    say(
      `Moved into ${configPath}, where each call waits for approval until you allow it: ${done.imported.join(', ')}.`,
    );
  if (done.imported.length) say(`If that config has run before, this is an edit to it. ${HOW_TO_ACCEPT}`);
  for (const { name, reason } of done.skipped) say(`${name} stays outside Interlock: ${reason}.`);
}
