import type { toolCommands } from '../contract/tools.ts';
import type { Host } from './host.ts';
import type { Handlers, OperatorConnection } from './operator-connection.ts';

export function toolHandlers(
  { pins, servers }: Host,
  operator: OperatorConnection,
): Handlers<keyof typeof toolCommands> {
  return {
    approvePin: (params) => pins.approve(params, operator.authorise()),
    approvePins: (params) => pins.approveTogether(params.pins, operator.authorise()),
    keepBlocked: (params) => pins.keepBlocked(params, operator.who()),
    retryServer: ({ server }) => servers.retry(server, operator.who()),
    dismissCrashes: ({ server }) => servers.dismissCrashes(server),
  };
}
