/** An SO-100 or SO-101 over USB. The bus's process works in ticks; this side turns them into the model's joints. */
import { realpath } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { MathUtils } from 'three';
import { Subprocess } from '../../../common/worker.ts';
import { RADIANS_PER_DEGREE } from '../../contract/joints.ts';
import type { Joint, Robot } from '../../contract/model.ts';
import type { CellSettings, Limits } from '../../contract/settings/cell.ts';
import { ARM_SERVOS, type FeetechSettings } from '../../contract/settings/feetech.ts';
import type { ArmSession, Controller, RealArm } from '../controller.ts';
import { repeat } from '../waiting.ts';
import { type ArmCalibration, findCalibrations, pathFrom, readCalibration } from './calibration.ts';
import type { ArmSearch } from './discovery.ts';
import type { FeetechProcess } from './feetech-process.ts';
import { JAW } from './motions.ts';
import { TICKS_PER_TURN } from './registers.ts';

/** LeRobot's own scale, so that an angle here is the same angle there. */
const RADIANS_PER_TICK = (2 * Math.PI) / (TICKS_PER_TURN - 1);
/** From the jaw's hinge to its pad, in metres. */
const JAW_LEVER = 0.075;
/** The servos' own cap leaves them this much over the limit, to catch up with. */
const SPEED_RESERVE = 1.5;
const PROOF_MS = 1500;
const MAX_OFF_CENTRE = 10 * RADIANS_PER_DEGREE;

/** An arm joint's zero is the middle of its sweep. The jaw's is its closed end, where the pads meet. */
function scaleOf(
  calibration: ArmCalibration,
  offsets: FeetechSettings['offsets'],
  { closed, open }: NonNullable<Joint['travel']>,
) {
  const zeros = ARM_SERVOS.map((name) => {
    const { range_min, range_max } = calibration[name];
    return (range_min + range_max) / 2 - ((offsets[name] ?? 0) * RADIANS_PER_DEGREE) / RADIANS_PER_TICK;
  });
  const { range_min, range_max, drive_mode } = calibration.gripper;
  const stroke = Math.abs(open - closed) / RADIANS_PER_TICK;
  const [shut, wide] = drive_mode ? [range_max, range_max - stroke] : [range_min, range_min + stroke];
  return {
    joints: (ticks: number[]) => zeros.map((zero, joint) => ((ticks[joint] as number) - zero) * RADIANS_PER_TICK),
    ticks: (joints: number[]) => zeros.map((zero, joint) => zero + (joints[joint] as number) / RADIANS_PER_TICK),
    opening: (tick: number) => MathUtils.clamp(MathUtils.inverseLerp(shut, wide, tick), 0, 1),
    jawTick: (opening: number) => MathUtils.clamp(MathUtils.lerp(shut, wide, opening), range_min, range_max),
  };
}

/** The jaw's travel. It throws for a model whose angles are not the calibration's. */
function requireSo101({ joints, links }: Robot, { feetech, limits }: CellSettings): NonNullable<Joint['travel']> {
  const USE = "Use cell.robot: so101, or the maker's so101_new_calib.urdf.";
  const jaw = links.find(({ joint }) => joint?.travel && joint.kind === 'revolute')?.joint?.travel;
  if (joints.length !== ARM_SERVOS.length || !jaw)
    throw new Error(`The feetech driver needs a model with five joints and a hinged jaw. ${USE}`);
  const offCentre = joints.find(
    ({ name, lower, upper }, joint) =>
      Math.abs(lower + upper) / 2 > MAX_OFF_CENTRE &&
      !limits.joints[name] &&
      feetech.offsets[ARM_SERVOS[joint] as (typeof ARM_SERVOS)[number]] === undefined,
  );
  if (offCentre)
    throw new Error(`A calibrated joint's zero is the middle of its range, and ${offCentre.name}'s is not. ${USE}`);
  return jaw;
}

const boundsOf = ({ max_joint_speed, max_tracking_error }: Limits) => ({
  maxSpeed: SPEED_RESERVE * max_joint_speed,
  maxError: max_tracking_error,
});

export function feetechArm(settings: CellSettings, robot: Robot, configDir: string): RealArm {
  const { feetech } = settings;
  let bounds = boundsOf(settings.limits);
  const jaw = requireSo101(robot, settings);
  const search = (): ArmSearch => ({
    port: feetech.port,
    files: feetech.calibration ? [readCalibration(pathFrom(configDir, feetech.calibration))] : findCalibrations(),
  });

  async function connect({ signal, readOnly, heard, lost }: ArmSession): Promise<Controller> {
    const bus = new Subprocess<FeetechProcess>('feetech');
    signal.addEventListener('abort', () => bus.close());
    const { port, path, calibration, stored, states } = await bus.ask((them) =>
      them.open(search(), {
        ...bounds,
        watchdogMs: 2000 * feetech.max_silence,
        readOnly,
      }),
    );
    const scale = scaleOf(calibration, feetech.offsets, jaw);
    const listen = async () => {
      const { positions, holds, limp, problem } = await bus.ask((them) => them.report());
      const grip = { opening: scale.opening(positions[JAW] as number), holds };
      heard({ joints: scale.joints(positions), grip, limp, problem });
    };
    repeat(listen, 0, signal).catch(lost);

    const [lower, upper] = (['min', 'max'] as const).map((end) =>
      scale.joints(stored.map((servo) => servo[end])).map(MathUtils.radToDeg),
    ) as [number[], number[]];
    const most = (key: 'decivolts' | 'celsius') => Math.max(...states.map((state) => state[key]));
    return {
      facts: {
        port,
        calibration: path,
        servos: `six STS3215, at ${most('decivolts') / 10} V and up to ${most('celsius')} °C${readOnly ? '' : ' on connecting'}`,
      },
      ranges: Object.fromEntries(robot.joints.map(({ name }, i) => [name, [lower[i] as number, upper[i] as number]])),
      async proveStop() {
        const obeyed = bus.ask((them) => them.proveObedience()).then(() => true);
        if (!(await Promise.race([obeyed, delay(PROOF_MS, false, { ref: false })])))
          throw new Error('The servos do not take commands, so they could not be stopped. Check the bus cable.');
      },
      run: ({ step, points }) => bus.ask((them) => them.follow({ step, points: points.map(scale.ticks) }, bounds)),
      grip: ({ opening, closes, force }) =>
        bus.ask((them) => them.grip(scale.jawTick(opening), closes, force * JAW_LEVER)),
      halt: () => bus.ask((them) => them.hold()),
      goLimp: () => bus.ask((them) => them.goLimp()),
    };
  }

  async function findPort(): Promise<string> {
    const { port } = feetech;
    // A link such as those in /dev/serial/by-id must meet the same lock and stop as the device that it names.
    if (port)
      return realpath(port).then(
        (real) => (real.startsWith('/dev/tty') ? real : port),
        () => port,
      );
    const bus = new Subprocess<FeetechProcess>('feetech');
    return bus.ask((them) => them.findPort(search())).finally(() => bus.close());
  }

  return {
    name: feetech.port ? `the SO-101 on ${feetech.port}` : 'the SO-101',
    advice: 'Check its USB cable and its power supply.',
    maxSilence: feetech.max_silence,
    gripControl: { force: 'estimated', widths: true },
    addresses: async () => [`serial ${await findPort()}`],
    connect,
    adopt(limits) {
      bounds = boundsOf(limits);
    },
  };
}
