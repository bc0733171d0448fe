import { Engine, startMujoco } from '../../servers/drivers/sim/engine.ts';

let starting;
let engine;

/** MuJoCo's own measure of how near the arm, past its shoulder, and what it holds come to anything else. */
export async function oracleOf(model) {
  starting ??= startMujoco();
  const mujoco = await starting;
  const cell = { ...model, fixtures: [...model.fixtures, ...model.zones] };
  // Its memory is not the collector's to free. Only the newest oracle can be asked.
  for (const handle of engine ? [engine.data, engine.model] : []) handle.delete();
  engine = new Engine(mujoco, cell);
  const geomsOf = (prefix, bodies) =>
    bodies.map(({ collisions }, body) =>
      collisions.map((_, shape) =>
        mujoco.mj_name2id(engine.model, mujoco.mjtObj.mjOBJ_GEOM.value, `${prefix}${body}.${shape}`),
      ),
    );
  const [links, fixtures, objects] = [
    geomsOf('link', model.robot.links),
    geomsOf('fixture', cell.fixtures),
    geomsOf('object', model.objects),
  ];
  return (state) => {
    engine.arrange(state);
    const moving = [...links.slice(2).flat(), ...(objects[state.holding] ?? [])];
    const around = [...fixtures, ...objects.filter((_, index) => index !== state.holding)].flat();
    let nearest = 1;
    for (const part of moving)
      for (const other of around)
        nearest = Math.min(nearest, mujoco.mj_geomDistance(engine.model, engine.data, part, other, nearest, null));
    return nearest;
  };
}
