// Calibration by a marker, on seeded cameras with noise and distortion whose lenses are not known.
import { cellSettings } from '../../servers/contract/settings/cell.ts';
import { calibrateSeeded, seededCamera } from '../servers/calibrating.ts';
import { openRig } from '../servers/rig.ts';

const CAMERAS = Number(process.env.CAMERAS ?? 20);
const FIRST = Number(process.env.FIRST ?? 101);
const mm = (metres) => (1000 * metres).toFixed(1);
const spread = (values) => `${mm(values.sort((a, b) => a - b)[values.length >> 1])} mm, at most ${mm(values.at(-1))}`;

const rig = await openRig({ sim: { time_scale: 100 } });
for (const kind of ['fixed', 'wrist']) {
  const outcomes = [];
  for (let seed = FIRST; seed < FIRST + CAMERAS; seed++) {
    const seeded = seededCamera(seed, kind === 'wrist');
    const settings = cellSettings.parse({ sim: { time_scale: 100 }, camera: seeded.camera });
    await rig.station.revise({ settings, configDir: rig.station.options.configDir }, 'the benchmark');
    const outcome = await calibrateSeeded(rig, seeded).catch(({ message }) => ({ result: { problem: message } }));
    const { result, rms, worst, offset, plan } = outcome;
    if (result.found) outcomes.push(outcome);
    const held = result.error ? `held out ${mm(result.error.rms)}, uncertain by ${mm(result.uncertainty)}; ` : '';
    const truth = result.problem ?? `truly ${mm(rms)} RMS, ${mm(worst)} at worst, position ${mm(offset)}`;
    console.log(
      `  ${kind} ${seed}: ${result.used} of ${result.taken} in ${plan?.duration.toFixed()} s; ${held}${truth}`,
    );
  }
  console.log(`${kind}: ${outcomes.length} of ${CAMERAS} gave a result. At the median:`);
  console.log(`  True error, RMS: ${spread(outcomes.map(({ rms }) => rms))} (target: 3 mm)`);
  console.log(`  At the worst point: ${spread(outcomes.map(({ worst }) => worst))}`);
  console.log(`  The camera's position: ${spread(outcomes.map(({ offset }) => offset))}`);
  console.log(`  Reported on held-out views: ${spread(outcomes.map(({ result }) => result.error.rms))}`);
}
await rig.close();
