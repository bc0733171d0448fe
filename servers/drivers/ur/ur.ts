/** Universal Robots e-Series: state over RTDE, motion as URScript, and the dashboard's stop. */
import { randomInt } from 'node:crypto';
import type { Trajectory } from '../../contract/console.ts';
import type { Robot } from '../../contract/model.ts';
import type { UrSettings } from '../../contract/settings/drivers.ts';
import type { ArmSession, Controller, RealArm } from '../controller.ts';
import { addressesOf } from '../lock.ts';
import { repeat, until } from '../waiting.ts';
import { digitalGripper, ROBOTIQ, robotiqGripper, type UrGripper } from './grippers.ts';
import { compareKinematics } from './kinematics.ts';
import { type RecipeValues, Rtde } from './rtde.ts';
import { programFor } from './script.ts';
import { Dialogue, dial } from './sockets.ts';

const HERTZ = 125;
const ROBOT_RUNNING = 7;
const PROGRAM = { stopped: 1, playing: 2 };
const START_SECONDS = 5;

const EMERGENCY =
  "The robot's emergency stop is pressed. Make the cell safe, release it, and start the robot on the pendant.";
const SAFEGUARD = "The robot's safeguard is open. Clear the cell and close it.";
/** By `safety_mode`. Normal is 1, and reduced is 2. */
const SAFETY_PROBLEMS: Record<number, string> = {
  3: 'The robot made a protective stop of its own. Remove the cause, and enable the robot on the pendant.',
  5: SAFEGUARD,
  6: EMERGENCY,
  7: EMERGENCY,
  12: SAFEGUARD,
};
const LOCAL_CONTROL =
  'The robot is in Local Control, where it takes no move or stop. Switch the pendant to Remote Control.';

const outputsOf = (register: number) =>
  ({
    joints: ['actual_q', 'VECTOR6D'],
    tcpPose: ['actual_TCP_pose', 'VECTOR6D'],
    tcpOffset: ['tcp_offset', 'VECTOR6D'],
    wrench: ['actual_TCP_force', 'VECTOR6D'],
    robotMode: ['robot_mode', 'INT32'],
    safetyMode: ['safety_mode', 'INT32'],
    program: ['runtime_state', 'UINT32'],
    inputs: ['actual_digital_input_bits', 'UINT64'],
    outputs: ['actual_digital_output_bits', 'UINT64'],
    ticket: [`input_int_register_${register}`, 'INT32'],
    progress: [`output_int_register_${register}`, 'INT32'],
  }) as const;

class UrController implements Controller {
  readonly facts: Record<string, string> = {};
  grip?: UrGripper['move'];
  private state!: RecipeValues<ReturnType<typeof outputsOf>>;
  private gripper?: UrGripper;
  private remote = false;
  private mismatch?: string;
  /** Names the one program that may move the arm. With 0, none may. */
  private ticket = 0;
  private sendTicket?: (ticket: number) => void;

  constructor(
    private readonly settings: UrSettings,
    private readonly robot: Robot,
    private readonly session: ArmSession,
    private readonly dashboard: Dialogue,
  ) {}

  async open(): Promise<this> {
    const { settings, session } = this;
    const { host, ports, register, gripper } = settings;
    await this.dashboard.next();
    this.remote = await this.isRemote();
    // A dashboard connection made in one mode refuses commands in the other.
    const watchMode = async () => {
      if ((await this.isRemote()) !== this.remote)
        throw new Error('the pendant changed between Local and Remote Control');
    };
    repeat(watchMode, 500, session.signal).catch(session.lost);

    const rtde = new Rtde(await dial(host, ports.rtde, session));
    this.facts.controller = `PolyScope ${await rtde.greet()}`;
    await rtde.subscribe(outputsOf(register), HERTZ, (state) => this.hear(state));
    if (!session.readOnly) this.sendTicket = await rtde.claim({ ticket: outputsOf(register).ticket });
    if (gripper)
      this.gripper = await (gripper.kind === 'digital'
        ? digitalGripper(gripper, rtde, session)
        : robotiqGripper(settings, session));
    this.grip = this.gripper?.move;
    // A survey sends no script, and would otherwise miss a service that is switched off.
    if (session.readOnly) (await this.dialScriptPort(session.signal)).destroy();
    await rtde.start();
    return this;
  }

  async proveStop(): Promise<void> {
    const remote = await this.isRemote().catch(() => {
      throw new Error("The robot's dashboard does not answer, so it could not be stopped. Restart the robot.");
    });
    if (!remote) throw new Error(LOCAL_CONTROL);
    // A script would take the place of whatever is running.
    if (!(await until(() => this.state.program === PROGRAM.stopped, 0.5)))
      throw new Error('Another program is running on the robot. Stop it on the pendant.');
  }

  async run(trajectory: Trajectory, signal: AbortSignal): Promise<void> {
    const { register } = this.settings;
    const ticket = randomInt(1, 2 ** 31);
    const sending = new AbortController();
    this.ticket = ticket;
    try {
      const socket = await this.dialScriptPort(sending.signal);
      await until(() => this.state.ticket === ticket, START_SECONDS, signal);
      socket.write(programFor(trajectory, register, ticket));
      if (!(await until(() => Math.abs(this.state.progress) === ticket, START_SECONDS, signal)))
        throw new Error("The robot did not start the move. Read the pendant's log.");
      const ended = () => this.state.progress === ticket || this.state.program !== PROGRAM.playing;
      await until(ended, Number.POSITIVE_INFINITY, signal);
      if (this.state.progress !== ticket)
        throw new Error(
          "The move was stopped or paused on the robot, by a person or its watchdog, or the arm had left its start. Read the pendant's log.",
        );
    } finally {
      if (this.ticket === ticket) this.ticket = 0;
      sending.abort();
    }
  }

  async halt(): Promise<void> {
    this.ticket = 0;
    this.sendTicket?.(0);
    await this.dashboard.ask('stop');
  }

  /** A program does not need its socket, so losing only that one ends nothing. */
  private async dialScriptPort(signal: AbortSignal) {
    const { host, ports } = this.settings;
    const socket = await dial(host, ports.script, { signal, lost() {} }).catch((error) => {
      throw new Error(
        `The robot takes no script on port ${ports.script} (${error.code}). Enable its Secondary Client Interface.`,
      );
    });
    return socket.resume();
  }

  private async isRemote(): Promise<boolean> {
    const reply = await this.dashboard.ask('is in remote control');
    if (reply !== 'true' && reply !== 'false') throw new Error('its dashboard is older than PolyScope 5.6');
    return reply === 'true';
  }

  /** Each reading feeds the robot's watchdog, so a link that is cut either way stops the arm. */
  private hear(state: UrController['state']): void {
    this.sendTicket?.(this.ticket);
    // A robot without power does not know its joints.
    if (state.robotMode === ROBOT_RUNNING && this.state?.robotMode !== ROBOT_RUNNING) this.checkModel(state);
    this.state = state;
    const { grip, problem } = this.gripper?.read(state) ?? {};
    const force = Math.hypot(...state.wrench.slice(0, 3));
    this.session.heard({ joints: state.joints, force, grip, problem: this.problem() ?? problem });
  }

  private checkModel(state: UrController['state']): void {
    const { difference, agrees } = compareKinematics(this.robot, state, this.settings.max_pose_error);
    this.facts.kinematics = `the model and the controller differ by ${difference} at the flange`;
    this.mismatch = agrees
      ? undefined
      : `The model puts the flange ${difference} from where the robot does. Set cell.urdf to this robot's own description.`;
  }

  private problem(): string | undefined {
    const { safetyMode, robotMode } = this.state;
    if (safetyMode !== 1 && safetyMode !== 2)
      return SAFETY_PROBLEMS[safetyMode] ?? `The robot's safety system is in mode ${safetyMode}. Follow the pendant.`;
    if (robotMode !== ROBOT_RUNNING)
      return 'The robot is not running. Power it on and release its brakes on the pendant.';
    return this.mismatch ?? (this.remote ? undefined : LOCAL_CONTROL);
  }
}

export function urArm(settings: UrSettings, robot: Robot): RealArm {
  const { host, ports } = settings;
  if (robot.joints.length !== 6) throw new Error(`A UR has 6 joints, and cell.urdf has ${robot.joints.length}.`);
  return {
    name: `the UR at ${host}`,
    advice: 'Check its power, its cable and cell.ur.host, and that its Dashboard and RTDE services are enabled.',
    maxSilence: settings.max_silence,
    gripControl:
      settings.gripper?.kind === 'robotiq'
        ? { force: 'applied', minForce: ROBOTIQ.minForce, widths: true }
        : { force: 'ignored', widths: false },
    addresses: () => addressesOf(host, ports.rtde),
    async connect(session) {
      const dashboard = new Dialogue(await dial(host, ports.dashboard, session), /^[^\n]*\n/);
      return new UrController(settings, robot, session, dashboard).open();
    },
  };
}
