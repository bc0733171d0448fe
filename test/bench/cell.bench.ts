import { setTimeout as delay } from 'node:timers/promises';
import { colorOf } from '../../servers/drivers/cameras/ros-messages.ts';
import { IkSolver } from '../../servers/planning/ik-solver.ts';
import { detect } from '../../servers/vision/detect.ts';
import { viewOf } from '../../servers/vision/images.ts';
import { cloudOf } from '../../servers/vision/points.ts';
import { Rasteriser } from '../../servers/vision/rasteriser.ts';
import { block, knot, sceneOf, stlOf, times, zone } from '../fixtures/robots/parts.ts';
import { DOWN, HOME, openRig, otherArms, seeded } from '../servers/rig.ts';
import { stopsWhileBusy } from './support/busy-cell.ts';

const STOPS = 500;
const show = (what, figure, target) => console.log(`${what}: ${figure} (target: ${target})`);

async function median(count, work) {
  const taken = [];
  for (let i = 0; i < count; i++) {
    const began = performance.now();
    await work(i);
    taken.push(performance.now() - began);
  }
  return `${taken.sort((a, b) => a - b)[count >> 1].toFixed(2)} ms`;
}

for (const { name, settings, lacking } of [{ name: 'built-in', settings: {} }, ...otherArms]) {
  if (lacking) {
    console.log(`Skipped ${name}: ${lacking}`);
    continue;
  }
  const { cell, close } = await openRig(settings);
  const { chain } = cell.stage;
  const [inverse, random] = [new IkSolver(chain), seeded(20_270_102)];
  const targets = Array.from({ length: 5000 }, () =>
    chain.forward(chain.joints.map(({ lower, upper }) => lower + random() * (upper - lower))).clone(),
  );
  const began = performance.now();
  let solved = 0;
  for (const target of targets) if (inverse.solve(target, cell.model.poses.home)) solved++;
  const micros = ((performance.now() - began) * 1000) / targets.length;
  show(
    `Inverse kinematics, ${name}`,
    `${(solved / 50).toFixed(2)}% in ${micros.toFixed(0)} µs`,
    name === 'built-in' ? '99.8% in 85 µs' : '99.8%',
  );
  close();
}

{
  const { station, cell, camera, close } = await openRig({ sim: { time_scale: 1 } });
  const random = seeded(7);
  const preview = (goal) => cell.preview([goal], { stateSeq: cell.freshness.record(cell.measure()) });
  const line = () =>
    preview({
      kind: 'pose',
      position: [0.35 + 0.3 * random(), 0.6 * random() - 0.3, 0.15 + 0.2 * random()],
      rpy: DOWN,
    });
  const turn = () => preview({ kind: 'joints', joints: HOME.map((angle) => angle + 30 * random() - 15) });
  show('Preview of a straight move', await median(200, line), '5 ms');
  show('Preview of a joint move', await median(200, turn), '5 ms');
  show('Colour and depth frame', await median(30, () => cell.cameras.capture(cell.cameras.named())), '20 ms');
  const { packed } = cell.stage;
  for (const noise of [false, true]) {
    const snapshot = cell.measure();
    const { frame } = await cell.cameras.capture({ name: 'main', simulated: { ...cell.model.camera, noise } });
    const objects = () => station.vision.ask((them) => them.detect(packed, frame, snapshot));
    show(`Objects in ${noise ? 'a noisy' : 'an exact'} frame`, await median(30, objects), '50 ms');
    const changed = () =>
      station.vision.ask((them) => them.changed(packed, { frame, snapshot }, { frame, snapshot }, []));
    if (noise) show('Change between two colour frames', await median(30, changed), 'none');
  }
  show('capture_frame_ref, with its PNG', await median(30, () => camera.call('capture_frame_ref')), 'none');

  await delay(1000);
  const idle = process.cpuUsage();
  await delay(2000);
  const { user, system } = process.cpuUsage(idle);
  show('Idle', `${((user + system) / 20_000).toFixed(2)}% of a core`, '1%');
  close();
}

{
  const waits = (await stopsWhileBusy(STOPS)).sort((a, b) => a - b);
  const at = (part) => `${waits[Math.floor(part * waits.length)].toFixed(1)} ms`;
  show(
    'Stop while the cell moves, previews, looks, serves a console and writes replays, median and 99th percentile',
    `${at(0.5)} and ${at(0.99)}`,
    '10 ms',
  );
}

/** One line for each thing that `measure` times, at the usual size and at ten times it. */
async function scaling(what, usual, measure) {
  const [small, large] = [await measure(usual), await measure(10 * usual)];
  for (const name of Object.keys(small))
    show(`${name}, ${usual} and ${10 * usual} ${what}`, `${small[name]} and ${large[name]}`, 'at most 10 times');
}

async function timeCell(settings, files) {
  let rig;
  const load = await median(1, async () => (rig = await openRig(settings, files)));
  const { cell, act, close } = rig;
  const figures = {
    Load: load,
    Preview: await median(21, (i) => cell.plan([{ kind: 'pose', position: [0.5, -0.2 + i / 100, 0.25] }])),
    Frame: await median(11, () => cell.cameras.capture(cell.cameras.named())),
    'Simulating a move of 3 s': await median(3, (i) =>
      act('move_to_joint_pose', { joints: HOME.with(0, i % 2 ? 0 : 70) }),
    ),
  };
  await close();
  return figures;
}

await scaling('objects', 5, (count) => timeCell({ scene: 's' }, { s: sceneOf({ objects: times(count, block) }) }));
await scaling('zones', 10, (count) => timeCell({ limits: { keep_out: times(count, zone) } }));
await scaling('triangles', 20_000, (count) =>
  timeCell({ tool: { shapes: [{ mesh: 'a.stl', position: [0, 0.12, 0] }] } }, { 'a.stl': stlOf(knot(count)) }),
);
await scaling('steps', 3, async (count) => {
  const { cell, close } = await openRig();
  const goals = times(count, (i) => ({ kind: 'pose', position: [0.45, i % 2 ? 0.2 : -0.2, 0.25] }));
  const Preview = await median(11, () => cell.preview(goals, { stateSeq: cell.freshness.record(cell.measure()) }));
  await close();
  return { Preview };
});
await scaling('pixels', 307_200, async (pixels) => {
  const { cell, close } = await openRig();
  const { camera } = cell.model;
  const scale = Math.sqrt(pixels / camera.width / camera.height);
  for (const key of ['width', 'height', 'fx', 'fy', 'cx', 'cy']) camera[key] = Math.round(camera[key] * scale);
  const frame = new Rasteriser(cell.model).render(cell.measure());
  const message = { ...camera, step: 3 * camera.width, encoding: 'bgr8', data: frame.rgb };
  const figures = {
    'Reading a ROS image': await median(5, () => colorOf(message)),
    'Keeping a frame': await median(5, () => cell.frames.add(frame, cell.freshness.stamp(cell.measure()))),
    get_frame: await median(5, () => viewOf(frame, 640)),
    detect_objects: await median(5, () => detect(frame, 0)),
    'Point cloud': await median(3, () => cloudOf(frame)),
  };
  await close();
  return figures;
});
