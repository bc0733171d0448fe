import { z } from 'zod';
import type { Preview } from '../../common/cell.ts';
import { type Caller, ErrorCode, isObject, type JsonObject, NoAnswer, type Peer, RpcError } from '../contract/rpc.ts';
import type { Relay } from './relay.ts';
import type { Upstream } from './upstream.ts';

const HOLD_PROGRESS_MS = 5000;
const MAX_WAIT_SECONDS = 45;
const OURS = 'interlock/';
/** Some servers match keys in any letter case, and would obey a twin of the key that we checked. */
const CHECKED_KEY = /^(name|arguments|uri|_meta)$/iu;

/** Tasks and a client's own input responses would pass unchecked. */
const NOT_RELAYED = new Set(['task', 'inputResponses', 'requestState', '_meta', '__proto__']);

const previewAnswer = z.union([
  z.object({ refusal: z.looseObject({}) }),
  z.object({
    summary: z.string().max(10_000),
    risk: z.enum(['low', 'high']),
    warnings: z.array(z.string().max(2000)).max(100).optional(),
    gate: z.string().max(2000).optional(),
    digest: z.string().min(1).max(256),
    arguments: z.looseObject({}).optional(),
    units: z.record(z.string(), z.string().max(32)).optional(),
    payload: z.unknown().optional(),
  }),
]);

/** The seconds that a call asks a built-in server to wait, which do not count as its silence. */
function waitIn({ arguments: args }: JsonObject): number {
  return isObject(args) && typeof args.wait === 'number' ? Math.min(Math.max(args.wait, 0), MAX_WAIT_SECONDS) : 0;
}

let lastToken = 0;

/** One client request on its way to one server, with its progress and its cancellation. */
export class Exchange {
  private readonly meta?: JsonObject;
  private heldBeats = 0;

  constructor(
    private readonly relay: Relay,
    private readonly client: Peer,
    private readonly params: JsonObject,
    readonly caller: Caller,
  ) {
    const twin = Object.keys(params).find((key) => CHECKED_KEY.test(key) && !/^[a-z_]+$/.test(key));
    if (twin) throw new RpcError(ErrorCode.invalidParams, `The parameter "${twin}" must be in lower case.`);
    if (isObject(params._meta)) {
      this.meta = Object.fromEntries(
        Object.entries(params._meta).filter(([key]) => !key.toLowerCase().startsWith(OURS)),
      );
    }
  }

  async preview(server: Upstream, name: string, args: JsonObject): Promise<Preview | { refusal: JsonObject }> {
    return previewAnswer.parse(await this.request(server, 'interlock/preview', { name, arguments: args }));
  }

  hold(): () => void {
    const beat = () => this.progress({ progress: this.heldBeats++, message: 'Waiting for an operator to approve' });
    beat();
    const timer = setInterval(beat, HOLD_PROGRESS_MS);
    return () => clearInterval(timer);
  }

  forward(server: Upstream, method: string, checked: JsonObject, preview?: Preview): Promise<JsonObject> {
    const params: JsonObject = {};
    for (const key in this.params) if (!NOT_RELAYED.has(key)) params[key] = this.params[key];
    const meta = preview ? { ...this.meta, [`${OURS}digest`]: preview.digest } : this.meta;
    Object.assign(params, checked, meta && { _meta: meta });
    if (meta?.progressToken === undefined) return this.request(server, method, params);
    // Two clients of a shared server may pick the same token.
    const progressToken = ++lastToken;
    params._meta = { ...meta, progressToken };
    server.progress.set(progressToken, (update) => this.relayProgress(update));
    return this.request(server, method, params).finally(() => server.progress.delete(progressToken));
  }

  private async request(server: Upstream, method: string, params: JsonObject): Promise<JsonObject> {
    const { channel, settings } = server;
    if (!channel) throw new NoAnswer('the server is not running');
    this.caller.handedTo = server;
    const result = await channel.request(method, params, {
      caller: this.caller,
      timeoutMs: (settings.call_timeout_seconds + (settings.builtin ? waitIn(params) : 0)) * 1000,
    });
    if (!isObject(result)) throw new NoAnswer('the answer was not an object');
    return result;
  }

  /** Progress must only grow, so the server's count goes on from ours. */
  private relayProgress(params: JsonObject): void {
    const shifted = (value: unknown) => (typeof value === 'number' ? value + this.heldBeats : value);
    this.progress({
      ...this.relay.checks.scrub(params),
      progress: shifted(params.progress),
      total: shifted(params.total),
    });
  }

  private progress(params: JsonObject): void {
    const progressToken = this.meta?.progressToken;
    if (progressToken !== undefined)
      this.client.notify('notifications/progress', { ...params, progressToken }, this.caller.id);
  }
}
