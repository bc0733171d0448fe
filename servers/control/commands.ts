import { MathUtils } from 'three';
import { z } from 'zod';
import { viewOfCamera } from '../contract/cameras.ts';
import { cellCommand } from '../contract/console.ts';
import { positionOf } from '../contract/frames.ts';
import { jointAt, jointProblem } from '../contract/joints.ts';
import type { Vec3 } from '../contract/model.ts';
import { visualsOf } from '../model/visual-meshes.ts';
import { calibrationOf } from './calibration.ts';
import type { Cell } from './cell.ts';
import { layoutOf, sceneSourceOf, see } from './layout.ts';
import { hold, planLimp, planRecovery } from './manual-moves.ts';

const DEMO_OBJECT = 'red cup';

export { describeRecovery, recover } from './manual-moves.ts';
export { describeScope, outsideScope } from './scope.ts';

/** The first plans run several times slower than later ones, so a few are thrown away as a console opens. */
async function rehearse(cell: Cell): Promise<void> {
  const start = cell.measure();
  const tool = positionOf(cell.stage.chain.forward(start.joints));
  for (const y of [0.1, -0.1, 0.2]) {
    const position = tool
      .clone()
      .setY(tool.y + y)
      .toArray();
    await cell
      .dryRun([
        { kind: 'pose', position },
        { kind: 'named', name: 'home', route: true },
      ])
      .catch(() => {});
  }
}

/** What an operator may ask of the cell. */
export function runCommand(cell: Cell, input: object, by: string): unknown {
  const { model, station } = cell;
  const simulation = () => {
    if (!cell.simulation) throw new Error('Only a simulated cell can do that.');
    return cell.simulation;
  };
  const indexOf = (name: string) => {
    const index = model.objects.findIndex((object) => object.name === name);
    if (index < 0) throw new Error(`The scene has no ${name}.`);
    return index;
  };
  const place = (name: string, position: Vec3) => {
    simulation().place(indexOf(name), position);
    cell.freshness.disturbances++;
    station.events.happened({ event: 'object_placed', by, detail: JSON.stringify({ name, position }) });
    cell.publish();
  };

  const { data: command, error } = cellCommand.safeParse(input);
  if (error) throw new Error(z.prettifyError(error));
  switch (command.command) {
    case 'model':
      void rehearse(cell);
      return visualsOf(model);
    case 'limits':
      return { speed: cell.limits.max_speed };
    case 'layout':
      return layoutOf(cell);
    case 'sceneSource':
      return sceneSourceOf(cell);
    case 'see':
      return see(cell);
    case 'resetScene':
      cell.requireAtRest();
      simulation().restart();
      cell.freshness.disturbances++;
      cell.sightings.outdate();
      cell.sensing.forget();
      station.events.happened({ event: 'scene_reset', by });
      return cell.publish();
    case 'cameras':
      return cell.stage.cameras.map((camera) => viewOfCamera(camera, model.robot));
    case 'live':
      return cell.live.take(command.camera, command.size);
    case 'frame':
      return cell.plans.planned(command.digest)?.image;
    case 'planRecovery':
      return planRecovery(cell, command.recovery);
    case 'planLimp':
      return planLimp(cell);
    case 'hold':
      return hold(cell, by);
    case 'marker':
      return calibrationOf(cell).marker(cell.cameras.named(command.camera));
    case 'planCalibration':
      return calibrationOf(cell).plan(cell.cameras.named(command.camera), command.keepsLens);
    case 'calibration':
      return calibrationOf(cell).run ?? null;
    case 'calibrationEdit':
      return calibrationOf(cell).edit();
    case 'replay':
      return cell.replays.read(command.sha256);
    case 'picture': {
      const offer = cell.plans.planned(command.digest);
      if (!offer) throw new Error('No plan with that digest is waiting.');
      return station.vision.ask((them) => them.picture(cell.stage.packed, offer.plan));
    }
    case 'endHighSpeed':
      return cell.endHighSpeed(by);
    case 'stopClient':
      return cell.stopClient(command.client, by);
    case 'placeObject':
      return place(command.name, command.position);
    case 'nudgeArm': {
      const { joint } = command;
      const { joints } = cell.measure();
      const problem = jointProblem([jointAt(model.robot.joints, joint)], [(joints[joint] as number) + command.by]);
      if (problem) throw new Error(problem);
      simulation().nudge(joint, command.by);
      station.events.happened({ event: 'arm_nudged', by, detail: JSON.stringify({ joint, by: command.by }) });
      return cell.publish();
    }
    case 'prepareDemo': {
      simulation();
      cell.requireIdle();
      const { objects, holding } = cell.measure();
      const index = indexOf(DEMO_OBJECT);
      const [x, y, z] = model.objects[index]?.pose.position ?? [0, 0, 0];
      const { position, quaternion } = objects[index] ?? { position: [], quaternion: [] };
      const stands = Math.abs((position[2] ?? 1) - z) < 0.001 && Math.hypot(...quaternion.slice(0, 2)) < 0.01;
      // The demo carries on with a cup that is in the gripper.
      if (stands || holding === index) return undefined;
      return place(DEMO_OBJECT, [x + MathUtils.randFloatSpread(0.12), y + MathUtils.randFloatSpread(0.12), z]);
    }
  }
}
