/** The scene is a value: all that a plan is checked against. A change makes a new one, with the next version. */
import { deserialize, serialize } from 'node:v8';
import { Vector3 } from 'three';
import type { Snapshot } from '../contract/console.ts';
import type { CellModel, Pose } from '../contract/model.ts';
import type { Limits } from '../contract/settings/cell.ts';
import type { Sighting } from '../contract/sighting.ts';

/** In metres. */
const SEEN_WITHIN = 0.005;

export interface Scene {
  version: number;
  model: CellModel;
  limits: Limits;
}

/** A scene in shared memory. It goes with every request, at no cost, so a worker that dies loses nothing. */
export interface PackedScene {
  version: number;
  bytes: Uint8Array;
}

export function pack(scene: Scene): PackedScene {
  const serialized = serialize(scene);
  const bytes = new Uint8Array(new SharedArrayBuffer(serialized.length));
  bytes.set(serialized);
  return { version: scene.version, bytes };
}

export const unpack = ({ bytes }: PackedScene): Scene => deserialize(bytes);

/** Remembers what `make` made of the scene that it was given last. */
export function perScene<Made>(make: (scene: Scene) => Made): (packed: PackedScene) => Made {
  let last: { version: number; made: Made } | undefined;
  return (packed) => {
    if (last?.version !== packed.version) last = { version: packed.version, made: make(unpack(packed)) };
    return last.made;
  };
}

/** How things stand in the model `to`, given how they stood in `from`. An object that its file has moved goes there. */
export function carriedOver(from: CellModel, now: Snapshot, to: CellModel): Snapshot {
  const jointsOf = ({ robot }: CellModel) => JSON.stringify(robot.joints.map(({ name, kind }) => [name, kind]));
  const isSameArm = jointsOf(from) === jointsOf(to);
  const earlier = to.objects.map(({ id, pose }) =>
    from.objects.findIndex((before) => before.id === id && JSON.stringify(before.pose) === JSON.stringify(pose)),
  );
  const holding = now.holding === null || !isSameArm ? -1 : earlier.indexOf(now.holding);
  const stroke = to.robot.gripper?.stroke ?? 0;
  return {
    joints: isSameArm ? now.joints : to.poses.home,
    width: isSameArm && from.robot.gripper ? Math.min(now.width, stroke) : stroke,
    objects: to.objects.map(({ pose }, index) => now.objects[earlier[index] as number] ?? pose),
    holding: holding < 0 ? null : holding,
    ...(isSameArm && now.carried && { carried: now.carried }),
  };
}

/** The fixture, other than the table, that has a name in any case. */
export const fixtureNamed = ({ fixtures }: CellModel, name: string) =>
  fixtures.slice(1).find((fixture) => fixture.name.toLowerCase() === name.toLowerCase());

/** The index of the scene's object that lies where one was seen. A fixed tray is not taken for what stands in it. */
export function bodyAt(
  { fixtures }: CellModel,
  { objects }: Snapshot,
  { position, size }: Sighting,
): number | undefined {
  // A body's pose is that of the middle of its underside.
  const base = new Vector3(...position).setZ(position[2] - size[2] / 2);
  const away = (pose: Pose) => base.distanceTo(new Vector3(...pose.position));
  const reach = Math.min(Math.hypot(...size) / 2 + SEEN_WITHIN, ...fixtures.slice(1).map(({ pose }) => away(pose)));
  const distances = objects.map(away);
  const least = Math.min(...distances);
  return least < reach ? distances.indexOf(least) : undefined;
}
