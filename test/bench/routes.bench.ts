// The 700 MotionBenchMaker problems for the Panda, beside OMPL and FCL. The planner was tuned on the odd-numbered half.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { jointsFromUser } from '../../servers/contract/joints.ts';
import { cellSettings } from '../../servers/contract/settings/cell.ts';
import { readSceneFile } from '../../servers/model/scene-file.ts';
import { lengthOf } from '../../servers/planning/curve.ts';
import { loadModel } from '../../servers/planning/load.ts';
import { Planner } from '../../servers/planning/planner.ts';

const FOLDER = process.env.INTERLOCK_TEST_PLANNING ?? resolve('../shared/planning');
const PROBLEMS = join(FOLDER, 'panda/problems.jsonl');
if (!existsSync(PROBLEMS)) {
  console.log(`Skipped: there is no ${PROBLEMS} (set INTERLOCK_TEST_PLANNING)`);
  process.exit();
}
const rowsOf = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const problems = rowsOf(readFileSync(PROBLEMS, 'utf8')).filter(
  ({ number }) => !process.env.HALF || number % 2 === +process.env.HALF,
);
const dir = mkdtempSync(join(tmpdir(), 'routes-'));
const settings = cellSettings.parse({
  urdf: join(FOLDER, 'panda/panda.urdf'),
  base_link: 'panda_link0',
  tip_link: 'panda_hand',
  tool: { gripper: false },
  tcp: [0, 0, 0.1],
  poses: { home: problems[0].start },
  scene: 'empty',
});
const arm = await loadModel(settings, dir);

async function solve({ scenario, number, start, goal, obstacles }) {
  // These problems have no table.
  writeFileSync(join(dir, 'scene'), JSON.stringify({ table: { center: [0, 0], size: [1, 1], height: -5 }, obstacles }));
  const { fixtures } = await readSceneFile(join(dir, 'scene'));
  const planner = new Planner({ version: 1, model: { ...arm, fixtures }, limits: settings.limits });
  const from = { joints: jointsFromUser(arm.robot.joints, start), width: 0, objects: [], holding: null };
  const began = performance.now();
  try {
    const { steps, clearance } = planner.plan(from, [{ kind: 'joints', joints: goal, route: true }]);
    const [ms, { points }] = [performance.now() - began, steps[0].trajectory];
    return {
      scenario,
      number,
      ms,
      length: lengthOf(points),
      clearance: clearance.distance,
      points: process.env.PATHS && points,
    };
  } catch (error) {
    if (!error.code) throw error;
    return { scenario, number, ms: performance.now() - began, why: error.message };
  }
}

const at = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(share * values.length)];
function show(name, rows) {
  const [times, solved] = [rows.map(({ ms }) => ms), rows.filter(({ length }) => length)];
  const [median, slow] = [at(times, 0.5), at(times, 0.95)];
  const clear = solved[0]?.clearance
    ? `, clearance ${(
        1000 *
          at(
            solved.map(({ clearance }) => clearance),
            0.5,
          )
      ).toFixed(1)} mm`
    : '';
  console.log(
    `${name}: ${solved.length} of ${rows.length} solved, median ${median.toFixed(2)} ms, 95th percentile ${slow.toFixed(1)} ms, length ${at(
      solved.map(({ length }) => length),
      0.5,
    ).toFixed(2)} rad${clear}`,
  );
  return { median, slow };
}

const ours = [];
for (const problem of problems) ours.push(await solve(problem));
rmSync(dir, { recursive: true });
if (process.env.PATHS) writeFileSync(process.env.PATHS, ours.map((row) => JSON.stringify(row)).join('\n'));
for (const { scenario, number, why } of ours) if (why) console.log(`Unsolved: ${scenario} ${number}: ${why}`);
for (const scenario of new Set(ours.map((row) => row.scenario)))
  show(
    `  ${scenario}`,
    ours.filter((row) => row.scenario === scenario),
  );
show('Interlock', ours);
if (process.env.HALF) process.exit();

const theirs = rowsOf(execFileSync(join(FOLDER, 'baseline'), { encoding: 'utf8' })).map((row) => ({
  ...row,
  length: row.radians,
}));
const unseen = (rows) => rows.filter(({ number }) => number % 2 === 0);
const [us, them] = [
  show('Interlock, the half not tuned on', unseen(ours)),
  show('OMPL and FCL, the same half', unseen(theirs)),
];
console.log(
  `Quicker by ${(them.median / us.median).toFixed(1)}× at the median and ${(them.slow / us.slow).toFixed(1)}× at the 95th percentile (target: 20×)`,
);
