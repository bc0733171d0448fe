import { evidenceEntry } from '../audit/chain.ts';
import type { auditCommands } from '../contract/audit.ts';
import type { Host } from './host.ts';
import type { Handlers, OperatorConnection } from './operator-connection.ts';

export function auditHandlers({ audit }: Host, operator: OperatorConnection): Handlers<keyof typeof auditCommands> {
  const view = audit.view();
  operator.signal.addEventListener('abort', view.leave);
  return {
    timeline: async (query) => (await view.timeline()).page(query),
    density: async ({ spans }) => (await view.timeline()).density(spans),
    rows: async ({ ids }) => (await view.timeline()).rows(ids),
    locate: async ({ seq }) => (await view.timeline()).locate(seq),
    names: async () => (await view.timeline()).names(),
    wholeArguments: async ({ id }) => (await view.timeline()).wholeArguments(id),
    exportRows: async (query) => (await view.timeline()).export(query),
    verify: async () => audit.verify(await view.timeline()),
    seal: () => audit.log.seal(),
    evidence: (evidence) => audit.log.attest({ ...evidenceEntry(evidence), ...operator.who() }),
  };
}
