import { userVia } from '../client/stop.ts';
import type { Command, CommandParams, CommandResult } from '../contract/operator.ts';
import { SIGN_IN_NEEDED, type SignedIn } from '../contract/operators.ts';
import type { Approver } from '../contract/records.ts';
import { RpcError } from '../contract/rpc.ts';
import { approverFor, type Operators, type SignIn } from '../operators/operators.ts';

export type CommandHandlers<Names extends Command = Command> = {
  [Name in Names]: (params: CommandParams<Name>) => CommandResult<Name> | Promise<CommandResult<Name>>;
};

/** Who is at the other end of one operator's connection. */
export class OperatorConnection {
  channel: CommandParams<'hello'>['channel'] = 'terminal';
  private readonly departure = new AbortController();
  /** Aborts when the connection closes. */
  readonly signal = this.departure.signal;
  private token?: string;
  private release?: () => void;

  constructor(private readonly operators: Operators) {}

  /** A page comes back within seconds when it is reloaded. */
  get isPage(): boolean {
    return this.channel !== 'terminal';
  }

  get signIn(): SignIn | undefined {
    return this.operators.find(this.token);
  }

  /** For what anyone at the console may do, such as Deny: the named operator, or else the system's user. */
  who(): Approver {
    const { signIn, channel } = this;
    return signIn ? approverFor(signIn, channel) : { approver: userVia(channel) };
  }

  /** For whatever grants. It needs a sign-in once a named operator exists, and always to move a real arm. */
  authorise({ movesRealArm = false } = {}): Approver {
    if (this.signIn || !(this.operators.exist || movesRealArm)) return this.who();
    throw new RpcError(
      SIGN_IN_NEEDED,
      this.operators.exist
        ? 'Sign in first.'
        : "A real arm's moves need a named operator. Add one in the console, or with `interlock operators add NAME`.",
    );
  }

  use(signIn: SignIn): SignedIn {
    const { release } = this;
    this.token = signIn.token;
    this.release = this.operators.hold(signIn, this.isPage);
    release?.();
    if (this.signal.aborted) this.close();
    return { name: signIn.name, token: signIn.token };
  }

  close(): void {
    this.departure.abort();
    this.release?.();
    this.release = undefined;
  }
}
