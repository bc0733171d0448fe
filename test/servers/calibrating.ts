// Calibrates seeded cameras in the simulation, and measures how far off the result truly is.
import { setTimeout as delay } from 'node:timers/promises';
import { Matrix4, Vector3 } from 'three';
import { linkFrames, matrixOf, positionOf } from '../../servers/contract/frames.ts';
import { poseForUser, poseFromUser } from '../../servers/contract/rotation.ts';
import { seeded } from './rig.ts';

const [WIDTH, HEIGHT] = [640, 480];

/** A camera for the config, and the distortion that its lens is to have. */
export function seededCamera(seed, onWrist = false) {
  const random = seeded(seed * 7919 + 13);
  random();
  const within = (low, high) => low + (high - low) * random();
  const focal = within(480, 680);
  const [cx, cy] = [within(310, 330), within(230, 250)];
  const intrinsics = { width: WIDTH, height: HEIGHT, fx: focal, fy: focal * within(0.997, 1.003), cx, cy };
  const distortion = [within(-0.25, 0.1), within(0, 0.08), within(-0.002, 0.002), within(-0.002, 0.002), 0];
  // Watching its moves would distort a frame ten times a second, and change no result.
  const camera = { name: `c${seed}`, intrinsics, noise: true, obstacles: false };
  if (onWrist) {
    const position = [within(-0.02, 0.02), within(0.07, 0.1), within(-0.14, -0.09)];
    const pose = { position, rpy: [within(2, 14), within(-5, 5), within(-180, 180)] };
    const turn = new Matrix4().makeRotationX((pose.rpy[0] * Math.PI) / 180);
    turn.multiply(matrixOf(poseFromUser([0, 0, 0], [0, pose.rpy[1], pose.rpy[2]]))).setPosition(...position);
    return { camera: { ...camera, link: 'tcp', pose: poseForUser(turn) }, distortion };
  }
  const target = new Vector3(within(0.44, 0.54), within(0.08, 0.18), within(0.17, 0.25));
  const [around, up] = [within(-1.3, 1.3), within(0.3, 0.75)];
  const eye = new Vector3(Math.cos(around) * Math.cos(up), Math.sin(around) * Math.cos(up), Math.sin(up))
    .multiplyScalar(within(0.55, 0.85))
    .add(target);
  const pose = poseForUser(new Matrix4().lookAt(target, eye, new Vector3(0, 0, -1)).setPosition(eye));
  return { camera: { ...camera, pose }, distortion };
}

function distorted([k1, k2, p1, p2, k3] = [0, 0, 0, 0, 0], x, y) {
  const r2 = x * x + y * y;
  const radial = 1 + r2 * (k1 + r2 * (k2 + r2 * k3));
  return [x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x), y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y];
}

/** The ray of a pixel, at a depth of 1. */
function rayOf({ fx, fy, cx, cy, distortion }, u, v) {
  const [toX, toY] = [(u - cx) / fx, (v - cy) / fy];
  let [x, y] = [toX, toY];
  for (let round = 0; round < 12; round++) {
    const [atX, atY] = distorted(distortion, x, y);
    [x, y] = [x + toX - atX, y + toY - atY];
  }
  return new Vector3(x, y, 1);
}

/** Gives each of the cell's frames the raw picture that a lens with this distortion would have made. */
function distortFrames({ cameras }, intrinsics) {
  const from = Array.from({ length: WIDTH * HEIGHT }, (_, pixel) => {
    const { x, y } = rayOf(intrinsics, pixel % WIDTH, Math.floor(pixel / WIDTH));
    return { x: intrinsics.cx + intrinsics.fx * x, y: intrinsics.cy + intrinsics.fy * y };
  });
  cameras.capture = async (...given) => {
    const capture = await Object.getPrototypeOf(cameras).capture.apply(cameras, given);
    const [ideal, rgb] = [capture.frame.rgb, new Uint8Array(3 * WIDTH * HEIGHT)];
    from.forEach(({ x, y }, pixel) => {
      if (!(x >= 0 && y >= 0 && x < WIDTH - 1 && y < HEIGHT - 1)) return;
      const [first, right, down] = [3 * (Math.floor(y) * WIDTH + Math.floor(x)), x % 1, y % 1];
      const along = (at) => ideal[at] * (1 - right) + ideal[at + 3] * right;
      for (let c = 0; c < 3; c++)
        rgb[3 * pixel + c] = along(first + c) * (1 - down) + along(first + c + 3 * WIDTH) * down + 0.5;
    });
    capture.frame.raw = { rgb, intrinsics };
    return capture;
  };
}

export async function ended({ command }) {
  while (command('calibration')?.status !== 'ended') await delay(20);
  return command('calibration').result;
}

/**
 * `misses` are how far the calibrated camera's rays pass from points that it sees: a grid over the middle four fifths of
 * its picture each way, on the table and 0.15 m above it, within the arm's reach.
 */
export async function calibrateSeeded(rig, { camera, distortion }, keepsLens = false) {
  const { cell, command } = rig;
  const lens = { ...camera.intrinsics, distortion };
  distortFrames(cell, lens);
  const { offered } = await command('planCalibration', { camera: camera.name, keepsLens });
  if (!offered) throw new Error('The camera does not see the marker.');
  const { digest, plan } = offered;
  cell.execute(digest);
  const result = await ended(rig);
  if (!result.found) return { plan, result };

  const { robot } = cell.model;
  const mount = camera.link ? linkFrames(robot, plan.start.joints)[robot.tcp] : new Matrix4();
  const frameOf = ({ position, rpy }) => mount.clone().multiply(matrixOf(poseFromUser(position, rpy)));
  const [truth, found] = [frameOf(camera.pose), frameOf(result.found.pose)];
  const misses = [];
  for (const height of [0, 0.15])
    for (let u = 0.1 * WIDTH; u <= 0.9 * WIDTH; u += 0.1 * WIDTH)
      for (let v = 0.1 * HEIGHT; v <= 0.9 * HEIGHT; v += 0.1 * HEIGHT) {
        const way = rayOf(lens, u, v).transformDirection(truth);
        const point = positionOf(truth).addScaledVector(way, (height - positionOf(truth).z) / way.z);
        if (way.z >= 0 || point.length() > 0.85) continue;
        const ray = rayOf(result.found.intrinsics ?? lens, u, v).transformDirection(found);
        misses.push(point.sub(positionOf(found)).projectOnPlane(ray).length());
      }
  const rms = Math.hypot(...misses) / Math.sqrt(misses.length);
  return { plan, result, rms, worst: Math.max(...misses), offset: positionOf(truth).distanceTo(positionOf(found)) };
}
