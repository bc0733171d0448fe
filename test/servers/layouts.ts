/** Seeded tables with obstacles, and whole tasks on them. */
import { Quaternion, Vector3 } from 'three';
import { runDemo } from '../../agent/demo.ts';
import { boundsOf } from '../../servers/model/bounds.ts';
import { seeded } from './rig.ts';

const cup = (name, color) => (random) => {
  const diameter = 0.05 + 0.015 * random();
  return { name, color, kind: 'cup', size: [diameter, diameter, 0.07 + 0.03 * random()], mass: 0.08 };
};
const block = (name, color) => (random) => ({
  name,
  color,
  kind: 'block',
  size: [0, 0, 0].map(() => 0.035 + 0.015 * random()),
  mass: 0.05,
});
const tray = (name, color) => () => ({ name, color, kind: 'tray', size: [0.2, 0.16, 0.025] });
const [RED, GREEN, BLUE, YELLOW, PURPLE, ORANGE] = ['#d8322b', '#27a052', '#2765d1', '#e0c020', '#8a35c8', '#e8821e'];

/** Each task's things, and what goes in or on what. */
export const TASKS = {
  cup: {
    title: 'A cup into a tray',
    things: [tray('blue tray', BLUE), cup('red cup', RED), block('green block', GREEN)],
    puts: [['red cup', 'blue tray']],
  },
  stack: {
    title: 'Three blocks stacked',
    things: [block('red block', RED), block('green block', GREEN), block('blue block', BLUE)],
    puts: [
      ['green block', 'red block'],
      ['blue block', 'green block'],
    ],
  },
  sort: {
    title: 'Four things sorted',
    things: [
      tray('blue tray', BLUE),
      tray('orange tray', ORANGE),
      cup('red cup', RED),
      cup('yellow cup', YELLOW),
      block('green block', GREEN),
      block('purple block', PURPLE),
    ],
    puts: [
      ['red cup', 'blue tray'],
      ['green block', 'orange tray'],
      ['yellow cup', 'blue tray'],
      ['purple block', 'orange tray'],
    ],
  },
};

const CAMERA = { position: [1.1, 0, 1.15], look_at: [0.52, 0, 0], fov: 44 };

/** The things anywhere in front of the arm, with two posts or walls among them that hide none of them from the camera. */
export function layoutFor({ things }, seed) {
  const random = seeded(seed * 7919);
  const placed = [];
  const put = (radius, air, fits = (_spot) => true) => {
    for (let tries = 0; tries < 500; tries++) {
      const spot = { x: 0.36 + 0.34 * random(), y: 0.76 * (random() - 0.5), radius };
      if (
        placed.some((other) => Math.hypot(spot.x - other.x, spot.y - other.y) < radius + other.radius + air) ||
        !fits(spot)
      )
        continue;
      placed.push(spot);
      return spot;
    }
  };
  const objects = things.map((make) => {
    const thing = make(random);
    const spot = put(Math.hypot(thing.size[0], thing.size[1]) / 2, 0.02);
    return spot && { ...thing, position: [spot.x, spot.y, 0], yaw: thing.kind === 'cup' ? 0 : 180 * random() };
  });
  const seen = [...placed];
  const obstacles = ['post', 'wall'].map((name) => {
    const [radius, height] = name === 'post' ? [0.025, 0.15 + 0.13 * random()] : [0.07, 0.1 + 0.1 * random()];
    const hidesNone = ({ x, y }) =>
      seen.every((thing) =>
        [0.25, 0.5, 0.75, 1].every((part) => {
          const share = (part * height) / CAMERA.position[2];
          const [u, v] = [thing.x + share * (CAMERA.position[0] - thing.x), thing.y * (1 - share)];
          return Math.hypot(u - x, v - y) > radius + thing.radius;
        }),
      );
    const spot = put(radius, 0.05, hidesNone);
    const shape =
      name === 'post'
        ? { cylinder: [radius, height] }
        : { box: [2 * radius, 0.015, height], rpy: [0, 0, 180 * random()] };
    return spot && { name, ...shape, position: [spot.x, spot.y, height / 2] };
  });
  if ([...objects, ...obstacles].includes(undefined)) return layoutFor({ things }, seed + 100_003);
  return { table: { center: [0.3, 0], size: [1.2, 1.2] }, camera: CAMERA, objects, obstacles };
}

/** What is not where it should be, by the simulation's own account. */
function misplaced(model, now, puts) {
  const poseOf = (name) =>
    now.objects[model.objects.findIndex((one) => one.name === name)] ??
    model.fixtures.find((one) => one.name === name).pose;
  return puts.find(([name, on]) => {
    const [{ position, quaternion }, support] = [poseOf(name), poseOf(on)];
    const [x, y, z] = position.map((value, axis) => value - support.position[axis]);
    const stands = Math.hypot(quaternion[0], quaternion[1]) < 0.02;
    return !(
      stands &&
      (on.endsWith('tray')
        ? Math.hypot(x, y) < 0.11 && Math.abs(z - 0.004) < 0.001
        : Math.hypot(x, y) < 0.005 && z > 0.03)
    );
  });
}

export async function tryTask({ cell, ...rig }, { puts }) {
  const { arm, camera } = await rig.connectBoth();
  await arm.call('get_current_pose');
  const { objects } = await camera.call('look');
  const idOf = (label) => objects.find((one) => one.label === label)?.id ?? label;
  const steps = puts.flatMap(([name, on]) => [
    { tool: 'pick', arguments: { object: idOf(name) } },
    { tool: 'place', arguments: { on: idOf(on) } },
  ]);
  const began = performance.now();
  const started = await arm.call('run_sequence', { steps });
  const planMs = performance.now() - began;
  const ending = started.task_id && (await arm.call('get_task_status', { task_id: started.task_id, wait: 45 }));
  await Promise.all([arm.close(), camera.close()]);
  if (ending?.status !== 'succeeded') return { problem: ending?.reason ?? ending?.status ?? started };
  const wrong = misplaced(cell.model, cell.measure(), puts);
  return { planMs, problem: wrong && `the ${wrong[0]} is not on the ${wrong[1]}` };
}

/** The default scene as it was fitted to an arm, with the cup and the tray moved by up to 15% of their distance. */
export function shuffled({ objects, fixtures, camera }, seed) {
  const random = seeded(seed * 7919);
  const thing = ({ name, pose: { position }, collisions, mass }, kind, color, spread) => {
    const jitter = () => spread * Math.hypot(...position) * (random() - 0.5);
    const size = boundsOf(collisions).getSize(new Vector3()).toArray();
    return {
      name,
      kind,
      color,
      mass,
      size,
      position: [position[0] + jitter(), position[1] + jitter(), 0],
      yaw: 180 * random(),
    };
  };
  const { position, quaternion } = camera.pose;
  const ahead = new Vector3(0, 0, 1).applyQuaternion(new Quaternion(...quaternion)).add(new Vector3(...position));
  const [length, width] = fixtures[0].collisions[0].geometry.size;
  return {
    table: { center: fixtures[0].pose.position.slice(0, 2), size: [length, width] },
    camera: { position, look_at: ahead.toArray(), fov: 42 },
    objects: [
      thing(objects[0], 'cup', RED, 0.3),
      thing(fixtures[1], 'tray', BLUE, 0.3),
      thing(objects[1], 'block', GREEN, 0),
    ],
  };
}

/** The demo, through one client of the arm and the camera as a host would offer them. */
export async function tryDemo({ cell, connectBoth }) {
  const { arm, camera } = await connectBoth();
  const [own, seeing] = [(await arm.listTools()).tools, (await camera.listTools()).tools];
  let said = '';
  const client = {
    listTools: async () => ({ tools: [...own, ...seeing] }),
    async callTool(request, ...rest) {
      const result = await (own.some(({ name }) => name === request.name) ? arm : camera).callTool(request, ...rest);
      said = result.isError ? result.content[0].text : (result.structuredContent?.reason ?? said);
      return result;
    },
  };
  const problem = await runDemo(client, () => {}).then(
    () => misplaced(cell.model, cell.measure(), TASKS.cup.puts) && 'the cup is not in the tray',
    ({ message }) => said || message,
  );
  await Promise.all([arm.close(), camera.close()]);
  return { problem };
}
