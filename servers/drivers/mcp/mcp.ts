/** A lab's own arm server, as the controller of an arm. */
import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { type CallToolResult, ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { childEnvironment } from '../../../common/environment.ts';
import { expand } from '../../../common/variables.ts';
import manifest from '../../../package.json' with { type: 'json' };
import type { Trajectory } from '../../contract/console.ts';
import { positionOf, tcpFrame } from '../../contract/frames.ts';
import { isAt, jointsForUser, jointsFromUser } from '../../contract/joints.ts';
import type { Robot } from '../../contract/model.ts';
import type { Limits } from '../../contract/settings/cell.ts';
import type { McpSettings } from '../../contract/settings/drivers.ts';
import { MIN_SPEED } from '../../contract/settings/fields.ts';
import { durationOf, jointsAt } from '../../contract/trajectory.ts';
import { type ArmSession, type Controller, LAST_STOP_SECONDS, type RealArm, StopRefused } from '../controller.ts';
import { addressesOf } from '../lock.ts';
import { gap } from '../path.ts';
import { repeat, until } from '../waiting.ts';
import { SpeedWatch } from './speed-watch.ts';

const POLL_MS = 40;
/** An arm that comes no nearer to its target than this, in this long, has stopped short. */
const STALL = { radians: 0.001, seconds: 2 };
/** A joint beyond this number is not in radians. */
const TWO_TURNS = 4 * Math.PI;
const UNANSWERED = [ErrorCode.ConnectionClosed, ErrorCode.RequestTimeout];

class ToolError extends Error {}

const fieldOf = (result: unknown, path: string) =>
  path.split('.').reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], result);

const textOf = ({ content }: CallToolResult) => content.find((block) => block.type === 'text')?.text ?? '';

function stateIn(result: CallToolResult): unknown {
  try {
    return result.structuredContent ?? JSON.parse(textOf(result));
  } catch {
    throw new Error(`its pose is not JSON, but ${JSON.stringify(textOf(result).slice(0, 100))}`);
  }
}

class McpController implements Controller {
  readonly facts: Record<string, string> = {};
  grip?: Controller['grip'];
  private readonly client = new Client({ name: 'interlock', version: manifest.version });
  private missing: string[] = [];
  private joints: number[] = [];
  private closed = false;
  private movesAsked = 0;
  private stopsAsked = 0;
  private watch?: SpeedWatch;

  constructor(
    private readonly settings: McpSettings,
    private readonly robot: Robot,
    private readonly limits: () => Limits,
    private readonly session: ArmSession,
    /** What earlier connections have shown too. */
    private readonly seen: { degrees: boolean },
  ) {}

  get inFlight(): boolean {
    return this.movesAsked > 0;
  }

  async open(configDir: string): Promise<this> {
    const { client, session } = this;
    const { cmd: [command = '', ...args] = [], env, url, headers, tools, arguments: names } = this.settings;
    this.closed = session.lastGrip?.opening === 0;
    session.signal.addEventListener('abort', async () => {
      // Closing would take back the stop that a failed reading has just caused.
      await until(() => !this.stopsAsked, LAST_STOP_SECONDS);
      await client.close().catch(() => {});
    });
    await client.connect(
      url
        ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: expand(headers, process.env) } })
        : new StdioClientTransport({
            command,
            args,
            env: childEnvironment(process.env, expand(env, process.env)),
            cwd: configDir,
          }),
    );
    // A refused connection closes too, but has a better reason to give.
    client.onclose = () => session.lost(new Error('the server ended'));
    const offered = await this.toolNames();
    const { name, version } = client.getServerVersion() ?? {};
    Object.assign(this.facts, { controller: `${name} ${version}`, tools: offered.join(', ') });
    if (!names.speed)
      this.facts.speed = "the server's own, and the arm is stopped if that is too fast: set cell.mcp.arguments.speed";
    if (!offered.includes(tools.pose)) throw new Error(`it has no tool ${tools.pose}, only ${offered.join(', ')}`);
    this.missing = [tools.stop, tools.move].filter((tool) => !offered.includes(tool));
    if (offered.includes(tools.grasp) && offered.includes(tools.release))
      this.grip = async ({ closes: close, force }) => {
        await this.call(close ? tools.grasp : tools.release, close && names.force ? { [names.force]: force } : {});
        this.closed = close;
        await this.poll();
      };
    await this.poll();
    repeat(() => this.poll(), POLL_MS, session.signal).catch(session.lost);
    return this;
  }

  /** A server may latch its stop, so it is not tried. One that lacks it is a fault from the first reading. */
  async proveStop(): Promise<void> {}

  /** Short hops keep the arm near its path and its pace, and leave little to run if the host dies. */
  async run(trajectory: Trajectory, signal: AbortSignal): Promise<void> {
    const hops = Math.ceil(durationOf(trajectory) / this.settings.hop_seconds);
    const seconds = durationOf(trajectory) / hops;
    this.watch = new SpeedWatch(this.robot, this.limits(), trajectory, this.joints);
    try {
      for (let hop = 1; hop <= hops; hop++) {
        const due = performance.now() + seconds * 1000;
        await this.hop(jointsAt(trajectory, (hop - 1) * seconds), jointsAt(trajectory, hop * seconds), seconds, signal);
        await until(() => performance.now() >= due, Number.POSITIVE_INFINITY, signal);
      }
    } finally {
      this.watch = undefined;
    }
  }

  async halt(): Promise<void> {
    if (this.missing.includes(this.settings.tools.stop)) return;
    this.stopsAsked++;
    await this.call(this.settings.tools.stop)
      .catch((error) => {
        throw error instanceof ToolError ? new StopRefused(error.message) : error;
      })
      .finally(() => this.stopsAsked--);
  }

  /** The move tool may answer at once, or only when it has arrived. */
  private async hop(from: number[], target: number[], seconds: number, signal: AbortSignal): Promise<void> {
    const { tools, units, arguments: names } = this.settings;
    const { joints } = this.robot;
    const toolAt = (pose: number[]) => positionOf(tcpFrame(this.robot, pose));
    const speed = Math.max(toolAt(from).distanceTo(toolAt(target)) / seconds, MIN_SPEED);
    this.watch?.setOff(from, performance.now());
    this.movesAsked++;
    await this.call(tools.move, {
      [names.joints]: units === 'degrees' ? jointsForUser(joints, target) : target,
      ...(names.speed && { [names.speed]: speed }),
    }).finally(() => this.movesAsked--);
    const arrived = () => isAt(joints, this.joints, target);
    while (!arrived()) {
      const left = gap(this.joints, target);
      if (!(await until(() => arrived() || gap(this.joints, target) < left - STALL.radians, STALL.seconds, signal)))
        throw new Error("The arm stopped short. Look for a protective stop on the robot, and read its server's log.");
    }
  }

  private async poll(): Promise<void> {
    const { tools, fields, units } = this.settings;
    const { joints } = this.robot;
    const askedAt = performance.now();
    const state = stateIn(await this.call(tools.pose));
    const { data } = z.array(z.number()).length(joints.length).safeParse(fieldOf(state, fields.joints));
    if (!data)
      throw new Error(
        `${tools.pose} gives no list of ${joints.length} numbers at "${fields.joints}"; set cell.mcp.fields.joints`,
      );
    this.seen.degrees ||= this.passesTwoTurns(data);
    this.joints = units === 'degrees' ? jointsFromUser(joints, data) : data;
    const sensed = fieldOf(state, fields.holding) ?? undefined;
    const holds = Boolean(sensed ?? this.closed);
    const grip = this.grip && { opening: this.closed || holds ? 0 : 1, holds, assumed: sensed === undefined };
    const problem =
      this.problem(fieldOf(state, fields.fault)) ?? this.watch?.problemWith(this.joints, askedAt, performance.now());
    this.session.heard({ joints: this.joints, grip, problem });
  }

  private problem(fault: unknown): string | undefined {
    if (this.missing.length)
      return `The arm's server has no tool ${this.missing.join(' or ')}, so nothing may move. Name its tools in cell.mcp.tools.`;
    if (this.passesTwoTurns(this.joints))
      return "The arm's server gives a joint of over two turns. Check cell.mcp.units.";
    // Degrees sent to a server in radians would turn the arm 57 times too far, and every reading would agree.
    if (this.settings.units === 'degrees' && !this.seen.degrees)
      return "The arm's server gives only small angles, which look like radians. Check cell.mcp.units. If they are degrees, turn a joint past 13° with the robot's own controls, or set cell.mcp.units_checked.";
    return fault
      ? `The arm's server reports a fault: ${JSON.stringify(fault).slice(0, 200)}. Clear it on the robot.`
      : undefined;
  }

  private passesTwoTurns(values: number[]): boolean {
    return values.some((value, index) => Math.abs(value) > TWO_TURNS && this.robot.joints[index]?.kind === 'revolute');
  }

  private async call(name: string, args: Record<string, unknown> = {}): Promise<CallToolResult> {
    const refusal = (why: string) =>
      new ToolError(`The arm's server refused ${name}: ${JSON.stringify(why.slice(0, 200))}.`);
    const result = (await this.client.callTool({ name, arguments: args }).catch((error) => {
      throw error instanceof McpError && !UNANSWERED.includes(error.code) ? refusal(error.message) : error;
    })) as CallToolResult;
    if (result.isError) throw refusal(textOf(result));
    return result;
  }

  private async toolNames(cursor?: string): Promise<string[]> {
    const { tools, nextCursor } = await this.client.listTools({ cursor });
    return [...tools.map(({ name }) => name), ...(nextCursor ? await this.toolNames(nextCursor) : [])];
  }
}

export function mcpArm(settings: McpSettings, robot: Robot, limits: Limits, configDir: string): RealArm {
  const url = settings.url ? new URL(settings.url) : undefined;
  const located = (word: string) =>
    existsSync(resolve(configDir, word)) ? realpathSync(resolve(configDir, word)) : word;
  let inForce = limits;
  const seen = { degrees: settings.units_checked };
  return {
    name: url ? `the arm's server at ${url.host}` : "the arm's server",
    advice: `Check cell.mcp.${url ? 'url and the network' : 'cmd, a list such as [python, arm.py]'}, and read the server's log.`,
    maxSilence: settings.max_silence,
    estimates: true,
    gripControl: { force: settings.arguments.force ? 'applied' : 'ignored', widths: false },
    spawns: !url,
    addresses: async () =>
      url
        ? addressesOf(url.hostname, `${url.port} ${url.pathname.replace(/\/$/, '')}`)
        : [JSON.stringify(settings.cmd?.map(located))],
    adopt(edited) {
      inForce = edited;
    },
    connect: (session) => new McpController(settings, robot, () => inForce, session, seen).open(configDir),
  };
}
