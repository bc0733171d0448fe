import { wholeDigest } from '../config/accepted.ts';
import { parseConfig } from '../config/load.ts';
import type { CommandParams } from '../contract/operator.ts';
import type { Approver } from '../contract/records.ts';
import type { toolCommands } from '../contract/tools.ts';
import type { Host } from '../host/host.ts';
import { Checks } from '../policy/checks.ts';
import { requireNoEdit } from './edit-commands.ts';
import type { CommandHandlers, OperatorConnection } from './operator-connection.ts';

export function toolHandlers(
  host: Host,
  operator: OperatorConnection,
): CommandHandlers<keyof typeof toolCommands | 'setToolAction' | 'draftToolAction'> {
  const { pins, servers } = host;
  return {
    approvePin: (params) => pins.approve(params, operator.authorise()),
    approvePins: (params) => pins.approveTogether(params.pins, operator.authorise()),
    keepBlocked: (params) => pins.keepBlocked(params, operator.who()),
    retryServer: ({ server }) => servers.retry(server, operator.who()),
    dismissCrashes: ({ server }) => servers.dismissCrashes(server),
    setToolAction: (params) => setToolAction(host, params, operator.authorise()).then(() => host.configWatch.view()),
    async draftToolAction(params) {
      const { changes } = await toolActionEdit(host, params);
      return { basis: wholeDigest(host.configWatch.accepted), config: changes };
    },
  };
}

const loadWriter = () => import('../config/edit-yaml.ts');

/** Rejects unless the edited config would really decide so. */
async function toolActionEdit(host: Host, params: CommandParams<'setToolAction'>) {
  const { toolActionChanges, withChanges } = await loadWriter();
  await requireNoEdit(host);
  const { server, tool, action } = params;
  const { config } = host.checks;
  const { cell } = host.builtins;
  const definition = host.pins.pinnedDefinition(server, tool);
  if (!definition || !Object.hasOwn(config.settings.servers, server)) throw new Error('No such tool is pinned.');
  const changes = toolActionChanges(config.text, params);
  const text = withChanges(config.text, changes);
  const edited = new Checks(parseConfig(config.path, text, cell.settings), { roles: cell.roles, ownPaths: [] });
  const listing = host.servers.listingOf(server);
  const { decision } = edited.describe({ kind: 'tool', server, name: tool, definition, listing });
  if (decision.action !== action)
    throw new Error(`An entry would change nothing, because of ${decision.ruleId}: ${decision.reason}.`);
  return { config, changes, text };
}

async function setToolAction(host: Host, params: CommandParams<'setToolAction'>, by: Approver): Promise<void> {
  const { writeUserFile } = await loadWriter();
  const { config, text } = await toolActionEdit(host, params);
  const { server, tool, action } = params;
  if (text === config.text) return;
  writeUserFile(config.path, text);
  host.log.append({ phase: 'system', event: 'edit_proposed', ...by, server, tool, detail: `${tool}: ${action}` });
  await host.configWatch.settled();
}
