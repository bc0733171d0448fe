import type { connectCommands } from '../contract/connect-commands.ts';
import type { Host } from '../host/host.ts';
import type { CommandHandlers, OperatorConnection } from './operator-connection.ts';

const connecting = () => import('../connect/index.ts');

export function connectHandlers(
  host: Host,
  operator: OperatorConnection,
): CommandHandlers<keyof typeof connectCommands> {
  const configPath = () => host.checks.config.path;
  return {
    listClients: async () => (await connecting()).listClients(configPath()),
    previewImport: async (request) => (await connecting()).previewImport(configPath(), request),
    async connectClient(request) {
      const by = operator.authorise();
      const connected = (await connecting()).connectClient(configPath(), request);
      host.log.append({ phase: 'system', event: 'client_set_up', ...by, detail: connected.file });
      return connected;
    },
    // It gives a client its own way to the servers again, so it is a grant too.
    async undoConnect(request) {
      const by = operator.authorise();
      const undone = (await connecting()).undoConnect(configPath(), request);
      host.log.append({ phase: 'system', event: 'client_set_up_undone', ...by, detail: undone.file });
      return undone;
    },
  };
}
