import { stopAlarm } from '../../common/stop.ts';
import type { Command, CommandInput, CommandResult } from '../../proxy/contract/operator.ts';
import { OperatorClient } from '../../proxy/contract/operator-client.ts';
import { SIGN_IN_NEEDED } from '../../proxy/contract/operators.ts';
import { messageOf, NoAnswer, RpcError, type Transport } from '../../proxy/contract/rpc.ts';
import type { CellCommand, CellCommandResult, Telemetry } from '../../servers/contract/console.ts';
import { askToSignIn, setSignedIn, signInToken } from '../operators/sign-in.ts';
import { type Outage, useHost, useTelemetry } from './stores.ts';
import { postStop, whyCutOff } from './transports.ts';

const RETRY_MS = 1000;
const RELOAD_MS = 5000;
const WATCH_MS = 500;
/** The cell reports at least twice a second. */
const OLD_AFTER_MS = 2000;

/** In watches, which a page that is itself held up does not count. */
const PING = { every: 2, frozenAfter: 8 };

let operator: OperatorClient | undefined;
let reloadAt = 0;
let heardAt = 0;
/** For how many watches an answer from the host has been due. */
let unanswered: number | undefined;
/** Whether the cause of the problem that is shown has gone. */
let isOver: (() => boolean) | undefined;

const lose = (outage: Outage) => useHost.setState({ connection: 'lost', outage });

export function stayConnected(channel: 'desktop' | 'browser', open: () => Promise<Transport>): void {
  const retry = (outage: Outage) => {
    [operator, unanswered] = [undefined, undefined];
    lose(outage);
    setTimeout(stayConnected, RETRY_MS, channel, open);
  };
  const join = async (transport: Transport) => {
    let cellRevision: number | undefined;
    let refusal: string | undefined;
    const client = new OperatorClient(transport, {
      state(state) {
        useHost.setState({ state, connection: 'connected', outage: undefined });
        useTelemetry.setState({ stop: state.stop });
        if (state.cellRevision === cellRevision) return;
        if (cellRevision !== undefined || !state.hasCell) forgetCell();
        cellRevision = state.cellRevision;
        if (state.hasCell) void loadCell();
      },
      telemetry(telemetry) {
        const latest = telemetry as Telemetry;
        heardAt = performance.now();
        useTelemetry.setState({ latest, oldFor: oldFor(latest) });
      },
      joined: setSignedIn,
      closed: (why = refusal) => retry({ kind: why ? 'no host' : 'host gone', why }),
    });
    [operator, unanswered] = [client, 0];
    try {
      await client.join({ deciding: true, channel, token: signInToken() });
      unanswered = undefined;
      void send('verify', {});
    } catch (error) {
      refusal = messageOf(error);
      client.close();
    }
  };
  open().then(join, () => whyCutOff().then(retry));
}

/** An open channel does not show that the host still runs. */
function watchHost(watches: number): void {
  const client = operator;
  if (unanswered !== undefined) {
    if (++unanswered === PING.frozenAfter) lose({ kind: 'frozen' });
  } else if (client && watches % PING.every === 0) {
    unanswered = 0;
    const answered = () => {
      if (client !== operator) return;
      unanswered = undefined;
      if (useHost.getState().outage) useHost.setState({ connection: 'connected', outage: undefined });
    };
    client.send('ping', {}).then(answered, answered);
  }
}

function oldFor(latest?: Telemetry): number | undefined {
  // The larger, so that neither a sleep nor a clock that is set back makes an old pose look new.
  const age = latest ? Math.max(Date.now() - latest.at, performance.now() - heardAt) : 0;
  return age > OLD_AFTER_MS ? Math.floor(age / 1000) : undefined;
}

function forgetCell(): void {
  useHost.setState({ model: undefined, cellProblem: undefined });
  useTelemetry.setState({ latest: undefined, oldFor: undefined });
}

export async function loadCell(): Promise<void> {
  reloadAt = Number.POSITIVE_INFINITY;
  try {
    const [model, { speed }] = await Promise.all([askCell({ command: 'model' }), askCell({ command: 'limits' })]);
    useHost.setState({ model, mostSpeed: speed, cellProblem: undefined });
  } catch (error) {
    reloadAt = Date.now() + RELOAD_MS;
    if (!isConnected()) return;
    useHost.setState({ model: undefined, cellProblem: messageOf(error) });
    useTelemetry.setState({ latest: undefined });
  }
}

/** Silence sends no event, so the pose is aged by the clock. */
export function keepWatch(): void {
  let watches = 0;
  setInterval(() => {
    watchHost(watches++);
    useTelemetry.setState({ oldFor: oldFor(useTelemetry.getState().latest) });
    if (useHost.getState().cellProblem && Date.now() > reloadAt) void loadCell();
  }, WATCH_MS);
  useHost.subscribe(({ problem }) => problem && isOver?.() && dismiss());
}

export const dismiss = (): void => useHost.setState({ problem: undefined });

/** Only a later stop, or a reset of this one, answers an alarm about a stop. */
export async function stopArm(): Promise<void> {
  const unsent = { halted: false, problems: ['The stop did not leave this page. Run `interlock stop`.'] };
  const { halted, problems } = await postStop().catch(() => unsent);
  const isStopped = () => isConnected() && Boolean(useHost.getState().state?.stop);
  let wasStopped = isStopped();
  if (problems.length)
    show(stopAlarm(problems), 'alarm', () => {
      wasStopped ||= isStopped();
      return wasStopped && isConnected() && !isStopped();
    });
  else if (isConnected()) dismiss();
  else
    show(
      halted ? 'The arm has stopped.' : 'The stop is latched, so the next host starts stopped.',
      'notice',
      isConnected,
    );
}

const isConnected = () => useHost.getState().connection === 'connected';

const needsSignIn = (error: unknown) => error instanceof RpcError && error.code === SIGN_IN_NEEDED;

/** Rejects if the command fails, for a view that shows that in its own place. */
export async function ask<Name extends Command>(command: Name, params: CommandInput<Name>) {
  if (!operator || !isConnected()) throw new Error('The console is not connected.');
  return operator.send(command, params).catch((error) => {
    if (needsSignIn(error)) {
      setSignedIn(undefined);
      askToSignIn();
    }
    throw error;
  });
}

/** Resolves with nothing if the command failed, and shows the operator why. */
export const send = <Name extends Command>(
  command: Name,
  params: CommandInput<Name>,
): Promise<CommandResult<Name> | undefined> => ask(command, params).then(succeeded, complain);

export const askCell = <Given extends CellCommand>(command: Given) =>
  ask('cell', command) as Promise<CellCommandResult<Given>>;

export const sendToCell = <Given extends CellCommand>(command: Given) => askCell(command).then(succeeded, complain);

function show(text: string, kind: 'alarm' | 'notice', until: () => boolean): void {
  if (kind !== 'alarm' && useHost.getState().problem?.kind === 'alarm') return;
  isOver = until;
  useHost.setState({ problem: { text, kind } });
}

function succeeded<Result>(result: Result): Result {
  if (useHost.getState().problem?.kind === 'notice') dismiss();
  return result;
}

/** What a command can fail for. Once any of it changes, the failure is old news. */
function circumstances(): string {
  const { connection, state } = useHost.getState();
  return JSON.stringify([
    connection,
    state?.stop,
    state?.config.digest,
    state?.config.edit?.digest,
    state?.agent.status,
    state?.notices,
  ]);
}

export function complain(error: unknown): undefined {
  // The banner of a lost connection, or the panel for signing in, says so already.
  if (error instanceof NoAnswer || needsSignIn(error) || !isConnected()) return;
  const then = circumstances();
  show(messageOf(error), 'notice', () => circumstances() !== then);
}
