/** Outside servers that drive a robot. A stop refuses what could move it, and calls the server's own stop tool. */

import { protective } from '../../common/stop.ts';
import { Caller, isObject, type JsonObject, messageOf } from '../contract/rpc.ts';
import { classify, onlyLooksOrStops, rankAsStop } from '../policy/capabilities.ts';
import { type Commanded, notTold } from '../store/commanded.ts';
import { passStop } from './pipeline.ts';
import type { Relay } from './relay.ts';
import type { Upstream } from './upstream.ts';

/** Within the time that a stop waits for its confirmation. */
const ANSWER_MS = 2500;

type StopCall = { name: string; arguments: JsonObject };

const actuating = new WeakMap<object, boolean>();

export class Robots {
  /** The connections that have been told of the present stop, and what came of it. */
  private told = new WeakMap<object, Promise<string | undefined>>();

  constructor(
    private readonly relay: Pick<Relay, 'checks' | 'log' | 'pins' | 'servers'>,
    private readonly commanded: Commanded,
  ) {}

  names(): string[] {
    return Object.keys(this.relay.checks.config.settings.servers).filter((name) => this.isRobot(name));
  }

  /** Whether a stop has any robot's server to tell. */
  get anyRunning(): boolean {
    return this.names().some((name) => this.relay.servers.copiesOf(name).length > 0);
  }

  /** Any tool of a robot's server may move it, as publishing a message does, unless its name says otherwise. */
  mayMove(server: string, tool: string): boolean {
    return this.isRobot(server) && !onlyLooksOrStops(tool);
  }

  /** Notes a call that is about to be forwarded. */
  calling(server: string, tool: string, actuates: boolean): void {
    const isSuspect = actuates || this.relay.checks.config.settings.servers[server]?.stop;
    if (isSuspect && !this.commanded.has(server) && this.mayMove(server, tool)) this.commanded.add(server);
  }

  /** Stops a robot that Stop could no longer reach once this copy has ended. It never cuts power for that. */
  beforeEnding(copy: Upstream): Promise<unknown> | undefined {
    if (!copy.channel || !this.commanded.has(copy.name) || this.relay.servers.copiesOf(copy.name).length) return;
    const calls = this.stopCallsOf(copy, { mayCutPower: false });
    return this.tell(copy, calls, protective('its last client left'));
  }

  /** Tells each running copy that has not been told yet. Returns what was not seen to stop. */
  async stop(by: string): Promise<string[]> {
    const stopping = this.names().flatMap((name) => {
      const copies = this.relay.servers.copiesOf(name);
      if (copies.length === 0 && this.commanded.has(name)) return [notTold(name)];
      return copies.map((copy) => {
        if (!copy.channel) return notTold(name);
        const outcome =
          this.told.get(copy.channel) ?? this.tell(copy, this.stopCallsOf(copy, { mayCutPower: true }), by);
        this.told.set(copy.channel, outcome);
        return outcome;
      });
    });
    return [...new Set(await Promise.all(stopping))].filter((problem) => problem !== undefined);
  }

  /** So that the next stop tells every copy again. */
  forget(): void {
    this.told = new WeakMap();
  }

  /** An operator who resets has seen the robots at rest. */
  reset(): void {
    this.commanded.delete(...this.commanded.names);
  }

  /** Pins are asked, because they know a server's tools while it is down. */
  private isRobot(server: string): boolean {
    const { checks, pins } = this.relay;
    const settings = checks.config.settings.servers[server];
    if (!settings || settings.builtin) return false;
    if (settings.stop !== undefined) return settings.stop !== false;
    return pins.pinnedTools(server).some((tool) => {
      const definition = pins.pinnedDefinition(server, tool) ?? { name: tool };
      if (!actuating.has(definition)) actuating.set(definition, classify(definition).includes('ACTUATE'));
      return actuating.get(definition);
    });
  }

  private async tell(server: Upstream, calls: StopCall[], by: string): Promise<string | undefined> {
    const failure = calls.length
      ? (await Promise.all(calls.map((call) => this.send(server, call, by)))).find(Boolean)
      : `it has no stop tool that may be called. Name one in servers.${server.name}.stop`;
    if (failure) return `The robot behind "${server.name}" may still be moving: ${failure}.`;
    this.commanded.delete(server.name);
    return undefined;
  }

  /** Returns why the call failed, if it did. */
  private async send(server: Upstream, call: StopCall, by: string): Promise<string | undefined> {
    try {
      const result = await passStop(this.relay, {
        client: { name: by },
        caller: new Caller(0),
        target: { kind: 'tool', server: server.name, name: call.name },
        arguments: call.arguments,
        forward: async () => {
          const answer = await server.channel?.request('tools/call', call, { timeoutMs: ANSWER_MS });
          return this.relay.checks.scrub(isObject(answer) ? answer : { isError: true });
        },
      });
      return result.isError ? `${call.name} failed or did not answer` : undefined;
    } catch (error) {
      return messageOf(error);
    }
  }

  /** The call that the config names, or else each plain stop, since it may stop only one part. Their pins must hold. */
  private stopCallsOf({ name, tools }: Upstream, { mayCutPower }: { mayCutPower: boolean }): StopCall[] {
    const { checks, pins } = this.relay;
    const trusted = [...tools.values()].filter((tool) => pins.trusts(name, tool));
    const named = checks.config.settings.servers[name]?.stop;
    if (named) {
      const isThere = trusted.some(({ definition }) => definition.name === named.tool);
      return isThere ? [{ name: named.tool, arguments: named.arguments }] : [];
    }
    // A stop that cuts power can drop an arm, so one that the config denies by name is left alone.
    const ranked = (rank: number) =>
      trusted
        .filter(
          ({ definition, target }) =>
            rankAsStop(definition) === rank && checks.profile(target).named?.action !== 'deny',
        )
        .map(({ definition }) => ({ name: definition.name, arguments: {} }));
    const plain = ranked(2);
    return plain.length || !mayCutPower ? plain : ranked(1).slice(0, 1);
  }
}
