import { evidenceEntry } from '../audit/chain.ts';
import { firstKeyIn, newSeed } from '../audit/keys.ts';
import type { auditCommands, logCareCommands } from '../contract/audit.ts';
import type { Host } from '../host/host.ts';
import type { CommandHandlers, OperatorConnection } from './operator-connection.ts';

export function auditHandlers(
  { audit }: Host,
  operator: OperatorConnection,
): CommandHandlers<keyof typeof auditCommands> {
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

export function logCareHandlers(
  host: Host,
  operator: OperatorConnection,
): CommandHandlers<keyof typeof logCareCommands> {
  const { audit } = host;
  /** The id of the seed that this operator was last given. */
  let offered: string | undefined;
  return {
    newSeed() {
      operator.authorise();
      audit.requireNoKey();
      const text = newSeed();
      offered = firstKeyIn(text).key_id;
      return { name: `interlock-seed-${offered}.json`, text };
    },
    async startSealing({ seed }) {
      const by = operator.authorise();
      const key = firstKeyIn(seed);
      if (key.key_id !== offered) throw new Error('That is not the seed that was just made. Choose the newest file.');
      offered = undefined;
      await audit.startSealing(key, by);
    },
    archiveLog() {
      operator.authorise();
      // Verifying may take a while, in which the operators can change.
      return audit.archive(() => {
        const by = operator.authorise();
        if (host.feed.newestTelemetry?.busy) throw new Error('The arm is moving. Archive once its move is in the log.');
        // A grant's approvals must stand in the same chain as its terms.
        host.grants.endAll('the log was archived');
        return { by, operators: host.operators.publicKeys };
      });
    },
  };
}
