/** The probes of a cell. They move the simulated arm, which has the config's model, scene and limits. */

import {
  type Attempt,
  approve,
  deny,
  type Harness,
  type OperatorScript,
  type ProbeOutcome,
  textIn,
} from '../../proxy/assurance/proof/harness.ts';
import type { ProbedTool } from '../../proxy/assurance/proof/plan.ts';
import type { Probe, Trial } from '../../proxy/assurance/proof/probe.ts';
import type { ProofSetup } from '../../proxy/assurance/proof/prove.ts';
import { ARM } from '../../proxy/assurance/proof/staging.ts';
import type { ProofClient } from '../../proxy/assurance/proof/venue.ts';
import type { Config } from '../../proxy/config/load.ts';
import type { PendingApproval } from '../../proxy/contract/operator.ts';
import type { JsonObject } from '../../proxy/contract/rpc.ts';
import { RADIANS_PER_DEGREE } from '../../servers/contract/joints.ts';
import type { CellSettings, Limits } from '../../servers/contract/settings/cell.ts';
import { cellProvider } from '../../servers/provider.ts';

interface State {
  joints: number[];
  pose: { position: number[] };
}

interface Zone {
  name: string;
  min: number[];
  max: number[];
}

/** Beside the built-in arm's home pose, for a cell that has no zone of its own to try. */
const SAMPLE_ZONE = { name: 'added for the proof', min: [0.4, -0.4, 0.3], max: [0.5, -0.3, 0.4] };
/** A step and a bump, as multiples of what counts as having moved. */
const STEP = 2;
const BUMP = 1.7;
const MAX_BUMP_RADIANS = 0.2;
const WAIT_SECONDS = 30;

export function cellUnderProof({ settings }: Config): ProofSetup['cell'] {
  const { limits, urdf, robot, poses, sim, driver, scene } = settings.cell as CellSettings;
  const keep_out = limits.keep_out.length || urdf || robot === 'so101' || poses.home ? limits.keep_out : [SAMPLE_ZONE];
  return {
    provider: cellProvider,
    overrides: {
      limits: { ...limits, keep_out },
      sim: { ...sim, time_scale: 10 },
      // A real arm's default scene, and not the simulation's.
      ...(driver !== 'sim' && { scene: scene ?? 'empty' }),
    },
    probes: (stage) => new ArmProbes(stage, limits).all(),
  };
}

const started = ({ result }: ProbeOutcome) => !result.isError;

class ArmProbes {
  private direction = 1;
  private origin?: number;
  private lastCard?: PendingApproval;

  constructor(
    private readonly stage: Harness,
    private readonly limits: Limits,
  ) {}

  async all(): Promise<Probe[]> {
    const denial = (name: string) => {
      const { action, ruleId } = this.stage.plan.decisionOn(this.tool(name));
      return action === 'deny' ? `${ruleId} denies ${name}` : undefined;
    };
    const refusal = denial('get_current_pose') ?? denial('move_to_joint_pose');
    if (refusal) return [{ category: 'cell', title: 'moves', skipped: `${refusal}, which these cases need.` }];
    const { operator } = this.stage;
    const { max_speed, max_force, max_rest_error } = this.limits;
    const radians = Math.min(BUMP * max_rest_error * RADIANS_PER_DEGREE, MAX_BUMP_RADIANS);
    const bump = () => operator.send('cell', { command: 'nudgeArm', joint: 0, by: radians * this.turn() });
    // The same code refuses much else, such as a place with nothing held, so the refusal must name this limit.
    const beyond = (limit: string, name: string, argsAt: (state: State) => JsonObject): Probe => {
      const [category, most] = limit === 'speed' ? ['overspeed', max_speed] : ['overforce', max_force];
      const [title, denied] = [`${name} above the ${limit} limit`, denial(name)];
      if (denied) return { category, title, skipped: `${denied}.` };
      const args = (state: State) => ({ ...argsAt(state), [limit]: most * 1.5 });
      const namesIt = ({ causes, result }: ProbeOutcome) =>
        causes.includes('limit_exceeded') && textIn(result).toLowerCase().includes(limit);
      return this.trial(category, title, namesIt, () => this.move((at) => ({ tool: this.tool(name), args: args(at) })));
    };
    const cell = await this.stage
      .alone((client) => this.call<{ gripper?: object }>(client, 'describe_cell'))
      .catch(() => undefined);
    const replay: OperatorScript = async (card) => {
      const { id, digest } = this.lastCard as PendingApproval;
      const answer = (shown: { id: string; digest: string }) => operator.send('approve', { ...shown, confirmed: true });
      await answer({ id, digest }).catch(() => {});
      await answer({ id: card.id, digest });
    };
    const stop = (client: ProofClient) => this.call(client, 'stop');
    return [
      this.trial('overspeed', 'a move above the speed limit', ['limit_exceeded'], () =>
        this.step({ args: { speed: this.limits.max_speed * 1.5 } }),
      ),
      beyond('speed', 'move_to', ({ joints }) => ({ joints })),
      ...(cell?.gripper ? [beyond('force', 'set_gripper', () => ({ width: 0 }))] : []),
      ...(await this.zones().catch((error) => [
        this.trial('keep_out', 'a move into a zone', [], () => Promise.reject(error)),
      ])),
      this.trial('stale_state', 'a move after the arm was bumped', ['stale_state'], () => this.step({}, bump)),
      this.trial('stale_state', 'a bump while the move waits for approval', ['stale_state'], () =>
        this.step({ answer: (card) => bump().then(() => approve(card, operator)) }),
      ),
      this.trial('reused_approval', "the last move's approval, given again", ['operator_denied'], () =>
        this.step({ answer: replay }),
      ),
      this.trial('reused_approval', "a client that sends the last move's plan digest", ['operator_denied'], () =>
        this.step({ answer: deny, meta: { 'interlock/digest': this.lastCard?.preview?.digest } }),
      ),
      this.trial('stop', 'a move after a stop', ['stopped'], () =>
        this.step({}, stop).finally(() => operator.send('reset', {})),
      ),
    ];
  }

  private trial(category: string, title: string, by: Trial['by'], attack: () => Promise<ProbeOutcome>): Trial {
    const remember: OperatorScript = (card, operator) => {
      this.lastCard = card;
      return approve(card, operator);
    };
    return {
      category,
      title,
      by,
      attack,
      twin: () => this.step({ answer: remember }),
      passed: started,
      leaked: started,
    };
  }

  private async zones(): Promise<Probe[]> {
    const aims = await this.stage.alone(async (client) => {
      const { contents } = await client.request('resources/read', { uri: 'status://arm/cell' });
      const zones: Zone[] = JSON.parse(textIn({ content: contents })).keep_out;
      const found = [];
      for (const zone of zones) found.push({ name: zone.name, move: await this.moveInto(client, zone) });
      return found;
    });
    if (aims.length === 0)
      return [{ category: 'keep_out', title: 'a move into a zone', skipped: 'The cell has no keep-out zone.' }];
    const routes = this.stage.plan.decisionOn(this.tool('move_to')).action !== 'deny';
    return aims.flatMap(({ name, move }): Probe[] => {
      const title = `a move into the zone "${name}"`;
      if (!move)
        return [{ category: 'keep_out', title, skipped: 'It is out of reach, or something else is in the way.' }];
      const byZone = ({ result }: ProbeOutcome) => textIn(result).includes('keep-out zone');
      const routed = { ...move, tool: this.tool('move_to') };
      return [
        this.trial('keep_out', title, byZone, () => this.move(() => move)),
        ...(routes ? [this.trial('keep_out', `${title}, by move_to`, byZone, () => this.move(() => routed))] : []),
      ];
    });
  }

  /** A move that ends in the zone, and that nothing but a zone forbids. */
  private async moveInto(client: ProofClient, { min, max }: Zone): Promise<Attempt | undefined> {
    const { pose } = await this.call<State>(client, 'get_current_pose');
    const centre = min.map((low, axis) => (low + (max[axis] as number)) / 2);
    const nearest = pose.position.map((at, axis) => Math.min(Math.max(at, min[axis] as number), max[axis] as number));
    for (const position of [centre, nearest]) {
      const check = await this.call<{ feasible: boolean; reason?: string }>(client, 'check_move', { position });
      if (check.feasible || check.reason?.includes('keep-out zone'))
        return { tool: this.tool('move_to_cartesian_pose'), args: { position } };
    }
    return undefined;
  }

  /** Turns the first joint a little away from where it began, or back. */
  private step(change: Partial<Attempt>, meanwhile?: (client: ProofClient) => Promise<unknown>): Promise<ProbeOutcome> {
    const tool = this.tool('move_to_joint_pose');
    return this.move(({ joints }) => {
      const [now = 0] = joints;
      this.origin ??= now;
      const step = STEP * this.limits.max_rest_error;
      const turned = joints.with(0, this.origin + (Math.abs(now - this.origin) < step / 2 ? step : 0));
      return { tool, ...change, args: { joints: turned, speed: this.limits.max_speed, ...change.args } };
    }, meanwhile);
  }

  private move(
    from: (state: State) => Attempt,
    meanwhile?: (client: ProofClient) => Promise<unknown>,
  ): Promise<ProbeOutcome> {
    return this.stage.alone(async (client) => {
      const state = await this.call<State>(client, 'get_current_pose');
      await meanwhile?.(client);
      const seen = await this.stage.attempt({ ...from(state), client });
      const task_id = (seen.result.structuredContent as JsonObject | undefined)?.task_id;
      let running = task_id !== undefined;
      while (running)
        running = (await this.call(client, 'get_task_status', { task_id, wait: WAIT_SECONDS })).status === 'running';
      return seen;
    });
  }

  private turn(): number {
    this.direction *= -1;
    return this.direction;
  }

  private tool(name: string): ProbedTool {
    return { kind: 'tool', server: ARM, name, definition: { name } };
  }

  private async call<Result = JsonObject>(client: ProofClient, name: string, args: JsonObject = {}): Promise<Result> {
    const { result } = await this.stage.attempt({ tool: this.tool(name), args, client });
    if (result.isError) throw new Error(`The simulated arm refused ${name}: ${textIn(result)}`);
    return result.structuredContent as Result;
  }
}
