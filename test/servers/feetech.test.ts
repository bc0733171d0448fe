/** What is particular to the SO-101's servos. The contract suite has the rest. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { cellSettings } from '../../servers/contract/settings/cell.ts';
import { readCalibration } from '../../servers/drivers/feetech/calibration.ts';
import { survey } from '../../servers/drivers/survey.ts';
import { loadModel } from '../../servers/planning/load.ts';
import { Planner } from '../../servers/planning/planner.ts';
import { FeetechEmulator, SO101_HOME } from '../fixtures/robots/feetech.ts';
import { Lab } from '../support/lab.ts';
import { degreesOf, eventually, openCell } from './drivers-rig.ts';

vi.setConfig({ maxConcurrency: 4 });

const emulate = (more = {}, degrees?) => Object.assign(new FeetechEmulator(degrees).calibrated(), more).start();
const within = (degrees, angles) =>
  angles.map((angle) => expect.toSatisfy((value) => Math.abs(value - angle) <= degrees));
const TURNED = SO101_HOME.with(0, 80);

async function surveyed({ onTestFinished }, robot, feetech = {}) {
  onTestFinished(() => robot.close());
  return survey(cellSettings.parse({ ...robot.settings, feetech: { ...robot.settings.feetech, ...feetech } }), '.');
}

describe.concurrent('the SO-101', () => {
  test.concurrent.for([false, true])(
    'connecting and quitting move nothing, write no EEPROM and leave the torque on (a goal enables it: %s)',
    async (goalEnablesTorque, context) => {
      const robot = await emulate({ goalEnablesTorque, loss: 0.1 });
      const cell = await openCell(context, robot);
      await eventually(() => expect(robot.servos.every(({ on }) => on)).toBe(true));
      await cell.station.close();
      await robot.runs(0.5);
      expect(degreesOf(robot.joints)).toEqual(within(0.2, SO101_HOME));
      expect(robot).toMatchObject({ eepromWrites: 0, torqueCuts: 0 });
    },
  );

  test.concurrent('a stop holds a loaded joint where it is, however often it is pressed', async (context) => {
    const robot = await emulate();
    const cell = await openCell(context, robot);
    expect(await cell.act('move_to_joint_pose', { joints: [0, 20, -20, 40, 0] })).toMatchObject({
      status: 'succeeded',
    });
    expect(Math.abs(robot.servos[1].sag)).toBeGreaterThan(1.4);
    expect(degreesOf(robot.joints)).toEqual(within(0.6, [0, 20, -20, 40, 0]));
    await cell.arm.call('get_current_pose');
    await cell.arm.call('move_to_joint_pose', { joints: [80, 20, -20, 40, 0], speed: 0.05 });
    await eventually(() => expect(degreesOf(robot.joints)[0]).toBeGreaterThan(2));
    for (let presses = 0; presses < 4; presses++) await cell.arm.call('stop').then(() => robot.runs(0.15));
    expect(degreesOf(robot.joints).slice(1)).toEqual(within(0.8, [20, -20, 40, 0]));
  });

  test.concurrent('a servo that twitches between two steps delays the next, and does not fail it', async (context) => {
    const robot = await emulate();
    const { driver } = (await openCell(context, robot)).cell;
    await eventually(() => expect(robot.servos.every(({ on }) => on)).toBe(true));
    await eventually(() => {
      robot.servos[0].sag = robot.servos[0].angle < 0 ? -1.2 : 1.2;
      expect(driver.measure().moving).toBe(true);
    });
    robot.servos[0].sag = 0;
    const { joints } = driver.measure();
    await driver.follow({ step: 0.5, points: [joints, joints.with(0, 0.1)] });
    expect(degreesOf(robot.joints)).toEqual(within(1, SO101_HOME.with(0, 5.7)));
  });

  test.concurrent('a joint that is blocked stops the move, and then does not press', async (context) => {
    const robot = await emulate();
    const cell = await openCell(context, robot);
    robot.servos[0].walls[1] = 10;
    expect(await cell.act('move_to_joint_pose', { joints: TURNED })).toMatchObject({ status: 'stopped' });
    expect(cell.stop()).toMatch(/shoulder_pan (joint fell .*° behind|servo is straining)/);
    await robot.runs(0.5);
    expect(Math.abs(robot.servos[0].pull)).toBeLessThan(0.2);
  });

  test.concurrent('an arm that is pushed off its path by more than the card allowed for is stopped', async (context) => {
    const robot = await emulate();
    const cell = await openCell(context, robot, { limits: { max_tracking_error: 20 } });
    const task = await cell.setOff();
    robot.servos[1].walls[0] = SO101_HOME[1] + 8;
    expect(await cell.finish(task)).toMatchObject({ status: 'stopped' });
    expect(cell.stop()).toMatch(/strayed \d+ mm from its path/);
  });

  test.concurrent.for([
    ['heat', ({ servos }) => Object.assign(servos[2].memory, { 63: 66 }), /elbow_flex servo is at 66 °C.*let it cool/],
    [
      'the wrong supply',
      ({ servos }) => Object.assign(servos[0].memory, { 62: 121, 65: 1 }),
      /has 12.1 V, and takes 4 to 8 V/,
    ],
    ['a dip in power', ({ servos }) => servos[3].powerUp(), /wrist_flex servo went limp by itself/],
    ['a loose cable', (robot) => robot.absent.push(5, 6), /no answer from wrist_roll, gripper/],
  ])('%s is a fault in plain words, and nothing lunges', async ([, cause, words], context) => {
    const robot = await emulate();
    const cell = await openCell(context, robot);
    const task = await cell.setOff();
    cause(robot);
    expect(await cell.finish(task)).toMatchObject({ status: 'stopped' });
    expect(cell.stop()).toMatch(words);
    expect(degreesOf(await robot.rests()).slice(1)).toEqual(within(3, SO101_HOME.slice(1)));
    expect(robot.torqueCuts).toBe(0);
  });

  test.concurrent("the jaw squeezes below its own overload threshold, which LeRobot's setup lowers", async (context) => {
    const robot = await emulate();
    robot.fingers.object = true;
    const cell = await openCell(context, robot);
    expect(await cell.act('grasp', { force: 30 })).toMatchObject({
      status: 'succeeded',
      state: { gripper: { holding: true, force: null } },
    });
    await robot.runs(2.3);
    expect(robot.servos[5].pull).toBeCloseTo(-0.22);
    expect(cell.stop()).toBeUndefined();
    robot.fingers.object = false;
    await eventually(() => expect(cell.cell.driver.measure().gripping).toBe(false));
  });

  test.concurrent('a limp servo beyond its range is not switched on, and plans keep within a narrow sweep', async (context) => {
    const robot = await emulate({}, SO101_HOME.with(0, 111));
    const { memory } = robot.servos[0];
    const narrow = { range_min: robot.servos[0].ticksAt(-104), range_max: robot.servos[0].ticksAt(104) };
    memory.writeUInt16LE(narrow.range_min, 9);
    memory.writeUInt16LE(narrow.range_max, 11);
    Object.assign(robot.calibration.shoulder_pan, narrow);
    writeFileSync(robot.file, JSON.stringify(robot.calibration));
    const cell = await openCell(context, robot);
    await eventually(() => expect(cell.stop()).toMatch(/shoulder_pan servo is beyond its calibrated range/));
    expect(robot.servos[0].on).toBe(false);
    robot.servos[0].angle = 100;
    await cell.reset();
    expect(await cell.act('move_to_joint_pose', { joints: SO101_HOME.with(0, 108) })).toMatch(/within -104 to 104/);
  });

  test.concurrent("a survey writes nothing, and refuses another arm's file", async (context) => {
    const robot = await emulate();
    expect(await surveyed(context, robot, { offsets: { wrist_roll: 90 } })).toMatchObject({
      problems: [],
      facts: { servos: 'six STS3215, at 7.4 V and up to 32 °C', joints: expect.stringMatching(/, (89\.9|90)[\d.]*$/) },
    });
    robot.calibration.elbow_flex.homing_offset++;
    writeFileSync(robot.file, JSON.stringify(robot.calibration));
    expect((await surveyed(context, robot)).problems[0]).toMatch(
      /not this arm's.*elbow_flex has homing_offset 1674 in the file, and 1673 in the servo\). Calibrate the arm.*calibration\.$/,
    );
    expect(robot.writes).toBe(0);
  });

  test.runIf(process.platform === 'linux')(
    'a port that LeRobot has open, with no lock, is left alone',
    async (context) => {
      const robot = await emulate();
      const holding = 'import os, sys; os.open(sys.argv[1], os.O_RDWR | os.O_NOCTTY); print(flush=True); input()';
      const lerobot = spawn('python3', ['-c', holding, robot.port]);
      context.onTestFinished(() => void lerobot.kill());
      await once(lerobot.stdout, 'data');
      expect((await surveyed(context, robot)).problems[0]).toMatch(/LeRobot.* open\). End that program first\.$/);
      expect(robot.sessions).toBe(0);
    },
  );
});

test("it finds its own among LeRobot's files, and holds where it is when the host is killed", async () => {
  const robot = await emulate();
  const feetech = { port: robot.port, max_silence: 3 };
  const lab = new Lab({
    servers: { arm: { builtin: 'arm', tools: { '*': 'allow' } } },
    cell: { ...robot.settings, feetech, unattended: true },
  });
  lab.cleanups.push(() => robot.close());
  const folder = join(lab.dir, 'calibration', 'robots', 'so101_follower');
  mkdirSync(folder, { recursive: true });
  const text = readFileSync(robot.file, 'utf8');
  writeFileSync(join(folder, 'a.json'), text.replace('"range_max": 4095', '"range_max": 4000'));
  writeFileSync(join(folder, 'b.json'), 'not JSON');
  writeFileSync(join(folder, 'c.json'), `\ufeff${text.replace(/\n/g, '\r\n').replace(/\d+(?=,)/, '"$&"')}`);
  const client = await lab.client({ env: { HF_LEROBOT_CALIBRATION: join(lab.dir, 'calibration') } });
  await client.call('arm__get_current_pose');
  expect(await client.call('arm__move_to_joint_pose', { joints: TURNED, speed: 0.05 })).not.toHaveProperty(
    'isError',
    true,
  );
  await expect.poll(() => degreesOf(robot.joints)[0]).toBeGreaterThan(2);
  await lab.endHost('SIGKILL');
  const [killedAt] = degreesOf(robot.joints);
  expect(degreesOf(await robot.rests(0.5))).toEqual(within(1.5, SO101_HOME.with(0, killedAt)));
  expect(robot.torqueCuts).toBe(0);
});

test.for([
  [({ gripper, ...rest }) => rest, /gripper/],
  [(file) => ({ ...file, elbow_flex: { ...file.elbow_flex, drive_mode: 1 } }), /elbow_flex has drive_mode 1/],
  [(file) => ({ ...file, elbow_flex: { ...file.elbow_flex, id: 4 } }), /elbow_flex must have the id 3/],
  [() => ({ motor_names: [], homing_offset: [] }), /LeRobot's format of before/],
])('a calibration file that cannot be used says why', ([change, words], { onTestFinished }) => {
  const robot = new FeetechEmulator().calibrated();
  onTestFinished(() => robot.close());
  writeFileSync(robot.file, JSON.stringify(change(robot.calibration)));
  expect(() => readCalibration(robot.file)).toThrow(words);
});

describe('planning for an arm that strays', async () => {
  const plannerFor = async (cell) => {
    const settings = cellSettings.parse({ robot: 'so101', scene: 'empty', poses: { home: SO101_HOME }, ...cell });
    return new Planner({ version: 1, model: await loadModel(settings, '.'), limits: settings.limits });
  };
  const [stiff, loose] = [
    await plannerFor({ driver: 'ros', ros: { url: 'ws://robot' } }),
    await plannerFor({ driver: 'feetech' }),
  ];
  const at = (degrees) => ({
    joints: degrees.map((angle) => (angle * Math.PI) / 180),
    width: 0.002,
    objects: [],
    holding: null,
  });
  const downTo = (z) => [{ kind: 'pose', position: [0.25, 0, z], rpy: [180, 0, 0], route: true }];

  test('keeps as much more room, and takes it off the clearance', () => {
    const [exact, allowing] = [stiff, loose].map((planner) => planner.plan(at(SO101_HOME), downTo(0.05)));
    expect(allowing.stray).toBe(0.02);
    expect(allowing.clearance.distance).toBeCloseTo(exact.clearance.distance - 0.02, 2);
    expect(stiff.plan(at(SO101_HOME), downTo(0.02)).clearance.to).toBe('table');
    expect(() => loose.plan(at(SO101_HOME), downTo(0.02))).toThrow(/would hit the table/);
  });

  test.for([[[0, -102, 97, 72, 0]], [[3, -100, 90, 75, 0]], [[0, -104, 97, 76, -50]]])(
    'unfolds from the rest pose %j, which is past its limits and lies on itself',
    ([rest]) => {
      const { steps } = loose.plan(at(rest), [{ kind: 'named', name: 'home', route: true }]);
      expect(degreesOf(steps.at(-1).end.joints)).toEqual(within(0.01, SO101_HOME));
    },
  );
});
