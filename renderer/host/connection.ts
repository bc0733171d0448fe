import { stopAlarm } from '../../common/stop.ts';
import type { Command, CommandInput, CommandResult } from '../../proxy/contract/operator.ts';
import { OperatorClient } from '../../proxy/contract/operator-client.ts';
import { SIGN_IN_NEEDED } from '../../proxy/contract/operators.ts';
import { type Link, messageOf, NoAnswer, RpcError } from '../../proxy/contract/rpc.ts';
import type { CellCommand, CellCommandResult, Telemetry } from '../../servers/contract/console.ts';
import { askToSignIn, setSignedIn, signInToken } from '../operators/sign-in.ts';
import { postStop } from './links.ts';
import { useHost, useTelemetry } from './stores.ts';

const RETRY_MS = 1000;
const RELOAD_MS = 5000;
const WATCH_MS = 500;
/** The cell reports at least twice a second. */
const OLD_AFTER_MS = 2000;

let operator: OperatorClient | undefined;
let reloadAt = 0;
let heardAt = 0;

export function stayConnected(channel: 'desktop' | 'browser', open: () => Promise<Link>): void {
  const retry = () => {
    useHost.setState({ connection: 'lost' });
    setTimeout(stayConnected, RETRY_MS, channel, open);
  };
  open().then(async (link) => {
    let cellRevision: number | undefined;
    operator = new OperatorClient(link, {
      state(state) {
        useHost.setState({ state, connection: 'connected' });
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
      closed: retry,
    });
    if (await operator.join({ deciding: true, channel, token: signInToken() }).catch(complain)) void send('verify', {});
  }, retry);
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
    if (useHost.getState().connection !== 'connected') return;
    useHost.setState({ model: undefined, cellProblem: messageOf(error) });
    useTelemetry.setState({ latest: undefined });
  }
}

/** Silence sends no event, so the pose is aged by the clock. */
export function watchCell(): void {
  setInterval(() => {
    useTelemetry.setState({ oldFor: oldFor(useTelemetry.getState().latest) });
    if (useHost.getState().cellProblem && Date.now() > reloadAt) void loadCell();
  }, WATCH_MS);
}

export async function stopArm(): Promise<void> {
  const unsent = { halted: false, problems: ['The stop did not leave this page: `interlock console` has ended.'] };
  const { halted, problems } = await postStop().catch(() => unsent);
  if (problems.length) complain(stopAlarm(problems));
  else if (useHost.getState().connection !== 'connected')
    complain(
      halted ? 'The arm has stopped.' : 'No host is running. The stop is latched, so the next one starts stopped.',
    );
}

const needsSignIn = (error: unknown) => error instanceof RpcError && error.code === SIGN_IN_NEEDED;

/** Rejects if the command fails, for a view that shows that in its own place. */
export async function ask<Name extends Command>(command: Name, params: CommandInput<Name>) {
  if (!operator || useHost.getState().connection !== 'connected') throw new Error('The console is not connected.');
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
): Promise<CommandResult<Name> | undefined> => ask(command, params).catch(complain);

export const askCell = <Given extends CellCommand>(command: Given) =>
  ask('cell', command) as Promise<CellCommandResult<Given>>;

export const sendToCell = <Given extends CellCommand>(command: Given) => askCell(command).catch(complain);

function complain(error: unknown): undefined {
  // The banner of a lost connection, or the panel for signing in, says so already.
  if (error instanceof NoAnswer || needsSignIn(error)) return;
  useHost.setState({ problem: messageOf(error) });
}
