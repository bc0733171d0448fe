import { userVia } from '../client/stop.ts';
import type { CellEdit } from '../contract/cell.ts';
import { type Command, type CommandParams, commandSchemas } from '../contract/operator.ts';
import type { operatorCommands } from '../contract/operators.ts';
import type { Approver } from '../contract/records.ts';
import { ErrorCode, Peer, RpcError, type Transport, unknownMethod } from '../contract/rpc.ts';
import { describeTaint } from '../contract/words.ts';
import type { Host } from '../host/host.ts';
import { viewOf } from '../host/waiting-view.ts';
import { agentHandlers } from './agent-commands.ts';
import { assuranceHandlers } from './assurance-runner.ts';
import { auditHandlers, logCareHandlers } from './audit-commands.ts';
import { connectHandlers } from './connect-commands.ts';
import { editHandlers } from './edit-commands.ts';
import { guideHandlers } from './guide-commands.ts';
import { loginHandlers } from './login-commands.ts';
import { type CommandHandlers, OperatorConnection } from './operator-connection.ts';
import { toolHandlers } from './tool-commands.ts';

/** How long a page that has gone still counts as present, so that a reload refuses nothing. */
const RELOAD_GRACE_MS = 5000;

/** Serves the operator's commands on a transport that is already known to be an operator's. */
export function serveOperator(host: Host, transport: Transport): Peer {
  const operator = new OperatorConnection(host.operators);
  const cell = () => host.requireCell();
  const authoriseMove = () => operator.authorise({ movesRealArm: cell().isReal });
  let joined = false;

  const handlers: CommandHandlers = {
    ...agentHandlers(host, operator),
    ...assuranceHandlers(host, operator),
    ...auditHandlers(host, operator),
    ...editHandlers(host, operator),
    ...guideHandlers(host, operator),
    ...logCareHandlers(host, operator),
    ...toolHandlers(host, operator),
    ...loginHandlers(host, operator),
    ...connectHandlers(host, operator),
    ...signInHandlers(host, operator),
    async hello({ deciding, channel, token }) {
      await host.followConfig();
      if (joined || peer.closed) throw new Error('This operator has already joined.');
      joined = true;
      operator.channel = channel;
      const resumed = host.operators.find(token);
      const { snapshot, unsubscribe } = host.feed.subscribe((name, event) => peer.notify(name, event));
      const depart = deciding ? host.approvals.attend() : () => {};
      operator.signal.addEventListener('abort', () => {
        unsubscribe();
        if (operator.isPage) setTimeout(depart, RELOAD_GRACE_MS).unref();
        else depart();
      });
      return { ...snapshot, signedIn: resumed && operator.use(resumed) };
    },
    approve(params) {
      const card = host.approvals.shown(params.id);
      const movesRealArm = host.movesRealArm(card);
      const by = operator.authorise({ movesRealArm });
      const approve = () => host.approvals.approve(params, by);
      if (params.grant) host.grants.giveFor(card, host.approvals.grantable(params.id), params.grant, by, approve);
      else approve();
    },
    deny: (params) => host.approvals.deny(params, operator.who()),
    argumentPiece({ id, bulky, piece }) {
      const text = viewOf(host.approvals.shown(id)).pieces[bulky]?.[piece];
      if (text === undefined) throw new Error('This request has no such argument.');
      return text;
    },
    grant: (terms) => host.grant(terms, authoriseMove()),
    revoke: ({ id }) => host.grants.end(({ grant }) => grant.id === id, 'revoked', operator.who()),
    clearTaint: (shown) => clearTaint(host, shown, operator.authorise()),
    recover: ({ digest }) => host.recover(digest, authoriseMove()),
    reset: () => host.stopping.reset(operator.authorise().approver),
    ping() {},
    reviewConfig: () => host.configWatch.settled().then(() => host.configWatch.view()),
    acceptConfig: ({ digest }) => host.acceptConfig(digest, operator.authorise()),
    async saveCalibration() {
      const by = operator.authorise();
      const { writeCellEdit } = await import('../config/edit-yaml.ts');
      const { config } = host.checks;
      const edit = (await cell().command({ command: 'calibrationEdit' }, by.approver)) as CellEdit;
      if (host.edit || config !== host.checks.config)
        throw new Error('The config file has an edit that is not in force. Accept or undo it first.');
      writeCellEdit(config, edit);
      host.log.append({ phase: 'system', event: 'calibration_saved', ...by, detail: JSON.stringify(edit.values) });
      await host.configWatch.settled();
    },
    cell: (command) => cell().command(command, operator.who().approver),
  };

  const peer = new Peer(transport, {
    request(method, params) {
      if (!Object.hasOwn(commandSchemas, method)) throw unknownMethod(method);
      const { data, error } = commandSchemas[method as Command].safeParse(params);
      if (error) throw new RpcError(ErrorCode.invalidParams, error.issues.map(describeIssue).join(' '));
      return handlers[method as Command](data as never);
    },
    closed: () => operator.close(),
  });
  return peer;
}

/** The record is on disk before the taint goes. */
async function clearTaint(host: Host, shown: CommandParams<'clearTaint'>, by: Approver): Promise<void> {
  const client = [...host.clients.sessions].find((session) => session.client.id === shown.client)?.client;
  const taint = client?.history.taint;
  if (!client || !taint) throw new Error('That client has left, or is not tainted.');
  const more = new Error('More untrusted content has reached that client. Look again.');
  if (taint.callId !== shown.callId || taint.later !== shown.later) throw more;
  const { name, number } = client;
  const record = { phase: 'system', client: name, client_number: number > 1 ? number : undefined } as const;
  host.log.append({ ...record, event: 'taint_cleared', ...by, detail: describeTaint(taint) });
  const logged = await host.log.synced();
  if (logged && client.history.taint === taint) return client.history.clearTaint();
  if (!client.history.taint) return;
  const error = logged ? more : new Error('The audit log cannot be written, so the taint stays.');
  host.log.append({ ...record, event: 'taint_kept', reason: error.message });
  throw error;
}

const describeIssue = ({ path, message }: { path: PropertyKey[]; message: string }) =>
  `${message.startsWith('A ') ? '' : `${path.join('.')}: `}${message}.`;

function signInHandlers(host: Host, operator: OperatorConnection): CommandHandlers<keyof typeof operatorCommands> {
  const { operators } = host;
  return {
    signIn: async (credentials) => operator.use(await operators.signIn(credentials, userVia(operator.channel))),
    signOut: () => operator.signIn && operators.signOut(operator.signIn),
    async addOperator(credentials) {
      const signInAsThem = await operators.add(credentials, () => operator.authorise());
      return operator.signIn ? null : operator.use(signInAsThem());
    },
    removeOperator: ({ name }) => operators.remove(name, operator.authorise()),
    async resetOperators() {
      const by = userVia(operator.channel);
      operators.reset(by);
      await host.requestStop({ by: `the reset of the operators (${by})` });
    },
  };
}
