import { z } from 'zod';
import { evidenceEntry } from '../audit/chain.ts';
import { type Command, type CommandParams, type CommandResult, commandSchemas } from '../contract/operator.ts';
import { ErrorCode, type Link, Peer, RpcError, unknownMethod } from '../contract/rpc.ts';
import { runAssurance } from './assurance-runner.ts';
import type { Host } from './host.ts';
import { userVia } from './stop.ts';
import { viewOf } from './waiting-view.ts';

type Handlers = {
  [Name in Command]: (params: CommandParams<Name>) => CommandResult<Name> | Promise<CommandResult<Name>>;
};

/** Serves the operator's commands on a link that is already known to be an operator's. */
export function serveOperator(host: Host, link: Link): Peer {
  let approver = userVia('terminal');
  let leave: (() => void) | undefined;
  const departure = new AbortController();
  const view = host.audit.view();
  const cell = () => host.requireCell();

  const handlers: Handlers = {
    async hello({ deciding, channel }) {
      await host.followConfig();
      if (peer.closed) throw new Error('This operator has left.');
      if (leave) throw new Error('This operator has already joined.');
      approver = userVia(channel);
      const { snapshot, unsubscribe } = host.feed.subscribe((name, event) => peer.notify(name, event));
      const depart = deciding ? host.approvals.attend() : undefined;
      leave = () => {
        unsubscribe();
        depart?.();
      };
      return snapshot;
    },
    approve: (params) => host.approvals.approve(params, approver),
    deny: (params) => host.approvals.deny(params, approver),
    argumentPiece({ id, bulky, piece }) {
      const approval = host.approvals.pending().find((waiting) => waiting.id === id);
      const text = approval && viewOf(approval).pieces[bulky]?.[piece];
      if (text === undefined) throw new Error('This request is no longer waiting.');
      return text;
    },
    grant: (terms) => host.grant(terms, approver),
    revoke: ({ id }) => host.grants.end((grant) => grant.id === id, 'revoked', approver),
    recover: ({ digest }) => host.recover(digest, approver),
    reset: () => host.stopping.reset(approver),
    approvePin: (params) => host.pins.approve(params, approver),
    keepBlocked: (params) => host.pins.keepBlocked(params, approver),
    acceptConfig: ({ digest }) => host.acceptConfig(digest, approver),
    timeline: async (query) => (await view.timeline()).page(query),
    density: async ({ spans }) => (await view.timeline()).density(spans),
    exportRows: async (query) => (await view.timeline()).export(query),
    verify: async () => host.audit.verify(await view.timeline()),
    seal: () => host.audit.log.seal(),
    evidence: (evidence) => host.audit.log.attest({ ...evidenceEntry(evidence), approver }),
    // The cell refuses to prepare unless it is simulated, so the demo never drives real hardware.
    runDemo: () =>
      host.agent.start('demo', host.builtins.demo, () => cell().command({ command: 'prepareDemo' }, approver)),
    runTask({ task }) {
      host.log.append({ phase: 'system', event: 'task_given', approver, detail: host.checks.conceal(task) });
      return host.agent.start('task', host.builtins.task(task));
    },
    cancelAgent: () => host.agent.cancel(),
    assure({ check }) {
      // These read the file, and would start the servers that only its edit names.
      if (host.edit) throw new Error('The config file has an edit that is not in force. Accept or undo it first.');
      const { path: configPath } = host.checks.config;
      return runAssurance(check, { configPath, stateDir: host.paths.dir, signal: departure.signal });
    },
    listClients: async () => (await import('../connect/index.ts')).listClients(host.checks.config.path),
    async connectClient(params) {
      const connected = await (await import('../connect/index.ts')).connectClient(host.checks.config.path, params);
      host.log.append({ phase: 'system', event: 'client_set_up', approver, detail: connected.file });
      return connected;
    },
    cell: (command) => cell().command(command, approver),
  };

  const peer = new Peer(link, {
    request(method, params) {
      if (!Object.hasOwn(commandSchemas, method)) throw unknownMethod(method);
      const parsed = commandSchemas[method as Command].safeParse(params);
      if (!parsed.success) throw new RpcError(ErrorCode.invalidParams, z.prettifyError(parsed.error));
      return handlers[method as Command](parsed.data as never);
    },
    closed() {
      leave?.();
      departure.abort();
      view.leave();
    },
  });
  return peer;
}
