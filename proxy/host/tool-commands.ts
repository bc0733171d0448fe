import type { toolCommands } from '../contract/tools.ts';
import type { Host } from './host.ts';
import type { Handlers, OperatorConnection } from './operator-connection.ts';

export function toolHandlers({ pins }: Host, operator: OperatorConnection): Handlers<keyof typeof toolCommands> {
  return {
    approvePin: (params) => pins.approve(params, operator.authorise()),
    keepBlocked: (params) => pins.keepBlocked(params, operator.who()),
  };
}
