/** Seeded scenes whose obstacles only a noisy camera can tell the planner of. */

import { movedTo } from '../../servers/contract/playback.ts';
import { along } from '../../servers/contract/trajectory.ts';
import { bodyOf } from '../../servers/model/scene-file.ts';
import { withUnlisted } from '../../servers/model/seen.ts';
import { Planner } from '../../servers/planning/planner.ts';
import { Rasteriser } from '../../servers/vision/rasteriser.ts';
import { oracleOf } from './oracle.ts';
import { DOWN, seeded } from './rig.ts';

/** A move that passes no nearer than this to anything is clear. */
const CLEAR = 0.04;
export const TABLE = {
  table: { center: [0.3, 0], size: [1.4, 1.4] },
  camera: { position: [1.35, 0, 0.95], look_at: [0.5, 0, 0.1], fov: 46, noise: true },
};

export function unlistedScene(seed) {
  const random = seeded(seed * 7919);
  const obstacles = Array.from({ length: 3 }, (_, i) => {
    const height = 0.06 + 0.2 * random();
    const shape = [
      { box: [0.04 + 0.12 * random(), 0.01 + 0.12 * random(), height], rpy: [0, 0, 180 * random()] },
      { cylinder: [0.008 + 0.05 * random(), height] },
      { sphere: height / 4 },
    ][i];
    return {
      name: `thing ${i}`,
      unlisted: true,
      ...shape,
      position: [0.38 + 0.35 * random(), 0.7 * (random() - 0.5), shape.sphere ?? height / 2],
    };
  });
  return { ...TABLE, obstacles };
}

/** Asks for a few moves, direct and routed, and says what came of each by the simulation's own account. */
export async function tryMoves(rig, seed, count) {
  const { cell } = rig;
  const truth = withUnlisted(cell.model);
  const [random, nearest, knowing] = [
    seeded(seed * 104_729),
    await oracleOf(truth),
    new Planner({ ...cell.stage.scene, model: truth }),
  ];
  const outcomes = [];
  for (let i = 0; i < count; i++) {
    const goal = {
      kind: 'pose',
      position: [0.35 + 0.4 * random(), 0.8 * (random() - 0.5), 0.06 + 0.2 * random()],
      rpy: DOWN,
      route: i % 2 === 1,
    };
    const start = cell.measure();
    const isClear = await (async () =>
      knowing.plan(start, [{ ...goal, route: false }]).clearance.distance >= CLEAR)().catch(() => false);
    const offered = await cell
      .preview([goal], { stateSeq: cell.freshness.record(start) }, {})
      .catch((error) => ({ refusal: error.message }));
    if (offered.refusal) {
      outcomes.push({ isClear, problem: offered.refusal });
      continue;
    }
    const { points } = offered.plan.steps[0].trajectory;
    let distance = 1;
    for (let at = 0; at < points.length; at += 2)
      distance = Math.min(distance, nearest(movedTo(truth.robot, start, along(points, at))));
    const { status, reason } = await rig.finish({ task_id: cell.execute(offered.digest).id });
    rig.station.reset('tester');
    outcomes.push({
      isClear,
      distance,
      problem: status === 'succeeded' ? undefined : reason,
      stopped: status !== 'succeeded',
    });
  }
  return outcomes;
}

/** Makes a simulation's cameras show `room.things`, which are in no scene, and say that they are `room.off` from where they are. */
export function intruders({ cell }) {
  const room = { things: [], off: [0, 0, 0] };
  const capture = cell.cameras.capture.bind(cell.cameras);
  cell.cameras.capture = async (...given) => {
    const taken = await capture(...given);
    const { depth, camera } = taken.frame;
    const alone = { ...cell.model, robot: { links: [] }, objects: [], fixtures: room.things };
    if (room.things.length)
      for (const [pixel, range] of new Rasteriser(alone)
        .render({ ...taken.before, objects: [] }, camera)
        .depth.entries())
        if (range && !(depth[pixel] && depth[pixel] < range)) depth[pixel] = range;
    camera.pose = { ...camera.pose, position: camera.pose.position.map((metres, axis) => metres + room.off[axis]) };
    return taken;
  };
  return room;
}

export const crate = (size, position) =>
  bodyOf({ name: 'crate', kind: 'block', size, position, yaw: 0, color: '#777777', fragile: false });
