import type { Preview } from '../../common/cell.ts';
import type { Decision } from '../contract/calls.ts';
import type { Caller, JsonObject } from '../contract/rpc.ts';
import type { Target } from '../policy/checks.ts';
import type { Client } from './relay.ts';

/** A request of any kind, in either direction, as the pipeline sees it. */
export interface Call {
  client: Client;
  caller: Caller;
  target: Target;
  arguments: JsonObject;
  pin?: string;
  /** Why the call cannot go to its server now. Asked on arrival, and again at dispatch. */
  obstacle(): Required<Omit<Decision, 'line'>> | undefined;
  /** Looks at the server again, after a wait. */
  refresh?(): Promise<void>;
  /** Only for a tool that offers one. */
  preview?(args: JsonObject): Promise<Preview | { refusal: JsonObject }>;
  /** The tool offers a preview, and the config does not say whether its server may be asked. */
  withholdsPreview?: boolean;
  /** Keeps the caller waiting until the returned function is called. */
  hold?(): () => void;
  forward(args: JsonObject, preview: Preview | undefined): Promise<JsonObject>;
}
