// Obstacles that only a noisy depth camera knows of.
import { unpack } from '../../servers/model/scene.ts';
import { withUnlisted } from '../../servers/model/seen.ts';
import { Planner } from '../../servers/planning/planner.ts';
import { SensingPlanner } from '../../servers/planning/sensing-planner.ts';
import { addNoise } from '../../servers/vision/noise.ts';
import { ObstacleFinder } from '../../servers/vision/obstacles.ts';
import { boxesAround, Voxels } from '../../servers/vision/obstacles-voxels.ts';
import { Rasteriser } from '../../servers/vision/rasteriser.ts';
import { DOWN, openRig } from '../servers/rig.ts';
import { tryMoves, unlistedScene } from '../servers/unlisted.ts';

const SCENES = Number(process.env.SCENES ?? 200);
const FIRST = Number(process.env.FIRST ?? 1001);
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];
function timed(work) {
  const began = performance.now();
  const result = work();
  return { ms: performance.now() - began, result };
}

const rig = await openRig({ sim: { time_scale: 12 } });
const [outcomes, framing, routing] = [[], [], { sensed: [], listed: [] }];
for (let seed = FIRST; seed < FIRST + SCENES; seed++) {
  await rig.restage(unlistedScene(seed));
  const [{ scene }, start] = [rig.cell.stage, rig.cell.measure()];
  const frame = new Rasteriser(withUnlisted(scene.model)).render(start);
  addNoise(frame, seed);
  const [finder, occupied] = [new ObstacleFinder(scene.model), new Voxels()];
  const { ms, result: sensed } = timed(() => {
    finder.update(occupied, { frame, states: [start] });
    return boxesAround(occupied.points());
  });
  framing.push(ms);
  const goals = [{ kind: 'pose', position: [0.45, -0.42, 0.06], rpy: DOWN, route: true }];
  // Each has a scene of its own, and they take turns to go first, so that neither warms a cache for the other.
  const own = unpack(rig.cell.stage.packed);
  const [sensing, knowing] = [new SensingPlanner(scene), new Planner({ ...own, model: withUnlisted(own.model) })];
  const plans = { sensed: () => sensing.plan(start, goals, { sensed }), listed: () => knowing.plan(start, goals) };
  try {
    const times = (seed % 2 ? ['sensed', 'listed'] : ['listed', 'sensed']).map((how) => [how, timed(plans[how]).ms]);
    for (const [how, ms] of times) routing[how].push(ms);
  } catch (error) {
    if (!error.code) throw error;
  }
  for (const outcome of await tryMoves(rig, seed, 4)) {
    outcomes.push(outcome);
    if (outcome.distance <= 0 || outcome.stopped || (outcome.isClear && outcome.problem))
      console.log(`  scene ${seed}: ${JSON.stringify(outcome)}`);
  }
}
await rig.close();

const [run, clear] = [
  outcomes.filter(({ distance }) => distance !== undefined),
  outcomes.filter(({ isClear }) => isClear),
];
console.log(`A 640×480 frame to obstacles: ${median(framing).toFixed(1)} ms (target: 20 ms)`);
console.log(
  `A route among sensed obstacles: ${median(routing.sensed).toFixed(1)} ms, and among listed ones ${median(routing.listed).toFixed(1)} ms (target: 2×)`,
);
console.log(
  `Of ${run.length} approved moves, ${run.filter(({ distance }) => distance <= 0).length} touch; the nearest passes at ${(1000 * Math.min(...run.map(({ distance }) => distance))).toFixed(1)} mm; ${run.filter(({ stopped }) => stopped).length} were stopped (target: none touches)`,
);
console.log(
  `Of ${clear.length} moves that pass 40 mm clear, ${clear.filter(({ problem }) => problem).length} were refused or stopped (target: 1%)`,
);
