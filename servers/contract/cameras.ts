/** A cell's cameras, real and simulated, fixed and carried. */
import type { Matrix4 } from 'three';
import type { CameraView, Snapshot } from './console.ts';
import { linkFrames, matrixOf, poseOf } from './frames.ts';
import type { CameraModel, CellModel, Pose, Robot } from './model.ts';
import { poseFromUser } from './rotation.ts';
import { type CameraSettings, type Intrinsics, isReal, MAIN_CAMERA } from './settings/camera.ts';
import type { CellSettings } from './settings/cell.ts';

/** For a simulated camera that gives none: 640 by 480, and about 60° across. */
const USUAL_LENS: Intrinsics = { width: 640, height: 480, fx: 550, fy: 550, cx: 319.5, cy: 239.5 };

export type Camera = {
  name: string;
  /** The index of the link that carries it. Its pose is in that link's frame, or else in the base's. */
  link?: number;
  /** Whether what it sees is an obstacle. */
  senses: boolean;
} & ({ real: CameraSettings } | { simulated: CameraModel; lens?: Intrinsics });

/** A frame's pixels are counted from the corner of the first, and intrinsics from its middle. */
export const cameraModelOf = (
  { cx, cy, distortion: _, ...lens }: Intrinsics,
  pose: CameraSettings['pose'],
): CameraModel => ({
  ...lens,
  cx: cx + 0.5,
  cy: cy + 0.5,
  pose: poseFromUser(pose?.position ?? [0, 0, 0], pose?.rpy ?? [0, 0, 0]),
});

/** The first is the default. A simulation has its scene's camera and the simulated ones, and a real arm the real ones. */
export function camerasOf(
  { driver, camera: all, ros }: CellSettings,
  model: Pick<CellModel, 'robot' | 'camera'>,
): Camera[] {
  const names = model.robot.links.map(({ name }) => name);
  const given = all
    .filter((settings) => isReal(settings) === (driver !== 'sim'))
    .map((settings): Camera => {
      const { name, obstacles, intrinsics = USUAL_LENS, pose, noise, bridge = ros?.url } = settings;
      const link = settings.link === undefined ? undefined : names.indexOf(settings.link);
      if (link === -1) throw new Error(`cell.camera: the link of ${name} is not one of ${names.join(', ')}.`);
      return isReal(settings)
        ? { name, link, senses: obstacles && Boolean(pose && settings.depth_topic), real: { ...settings, bridge } }
        : {
            name,
            link,
            senses: obstacles,
            simulated: { ...cameraModelOf(intrinsics, pose), ...(noise && { noise }) },
            lens: intrinsics,
          };
    });
  const hasOwn = driver !== 'sim' || given.some(({ name }) => name === MAIN_CAMERA);
  return hasOwn ? given : [{ name: MAIN_CAMERA, senses: true, simulated: model.camera }, ...given];
}

/** Whether the cameras could only tell a simulation what it knows already. */
export const knowsItsScene = ({ driver }: CellSettings, { unlisted }: CellModel, cameras: Camera[]): boolean =>
  driver === 'sim' && !unlisted?.length && !cameras.some((camera) => 'simulated' in camera && camera.simulated.noise);

/** A camera's pose in the base's frame, from its pose on its mount. */
export const poseAt = (
  { link }: Pick<Camera, 'link'>,
  mounted: Pose,
  robot: Robot,
  { joints, width }: Snapshot,
): Pose =>
  link === undefined
    ? mounted
    : poseOf((linkFrames(robot, joints, width)[link] as Matrix4).multiply(matrixOf(mounted)));

export function viewOfCamera(camera: Camera, { links }: Robot): CameraView {
  const real = 'real' in camera ? camera.real : undefined;
  return {
    name: camera.name,
    link: links[camera.link ?? -1]?.name,
    simulated: !real,
    placed: !real || real.pose !== undefined,
    lens: !real || real.intrinsics ? 'config' : real.info_topic ? 'camera' : undefined,
  };
}
