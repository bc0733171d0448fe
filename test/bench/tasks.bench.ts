// Whole tasks on seeded layouts, each as a model would do it: get_current_pose, look, one sequence, and a wait.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { layoutFor, shuffled, TASKS, tryDemo, tryTask } from '../servers/layouts.ts';
import { openRig, ROBOTS } from '../servers/rig.ts';

const LAYOUTS = Number(process.env.LAYOUTS ?? 100);
const FIRST = Number(process.env.FIRST ?? 1001);
const wanted = (name) => new RegExp(process.env.ONLY ?? '', 'i').test(name);

function show(name, outcomes, target) {
  const failures = outcomes.flatMap(({ problem }, i) => (problem ? `  layout ${FIRST + i}: ${problem}` : []));
  const times = outcomes.flatMap(({ planMs }) => planMs ?? []).sort((a, b) => a - b);
  const planning = times.length ? `, started after a median ${times[times.length >> 1].toFixed(0)} ms` : '';
  console.log(
    [`${name}: ${LAYOUTS - failures.length} of ${LAYOUTS}${planning} (target: ${target} of 100)`, ...failures].join(
      '\n',
    ),
  );
}

for (const [name, target] of [
  ['cup', 98],
  ['stack', 95],
  ['sort', 95],
].filter(([name]) => wanted(name))) {
  const rig = await openRig();
  const outcomes = [];
  for (let seed = FIRST; seed < FIRST + LAYOUTS; seed++) {
    await rig.restage(layoutFor(TASKS[name], seed));
    outcomes.push(await tryTask(rig, TASKS[name]));
  }
  await rig.close();
  show(TASKS[name].title, outcomes, target);
}

const ARMS = {
  'the built-in UR5e': {},
  'the built-in SO-101': { robot: 'so101' },
  "the maker's SO-101": { urdf: join(ROBOTS, 'so101_complete/so101.urdf') },
  "the maker's Panda": { urdf: join(ROBOTS, 'panda/panda.urdf') },
};
for (const [arm, settings] of Object.entries(ARMS).filter(([arm]) => wanted(`demo ${arm}`))) {
  if (settings.urdf && !existsSync(settings.urdf)) {
    console.log(`Skipped ${arm}: there is no ${settings.urdf} (set INTERLOCK_TEST_ROBOTS)`);
    continue;
  }
  const rig = await openRig(settings);
  const [{ model }, outcomes] = [rig.cell, []];
  for (let seed = FIRST; seed < FIRST + LAYOUTS; seed++) {
    await rig.restage(shuffled(model, seed));
    outcomes.push(await tryDemo(rig));
  }
  await rig.close();
  show(`The demo on ${arm}`, outcomes, 95);
}
