import { Euler, MathUtils, type Matrix4, Quaternion, Vector3 } from 'three';
import type { Pose, Vec3 } from './model.ts';
import { rounded } from './numbers.ts';

const HALF_TURN_NOISE = 1e-6;

/** Fixed-axis roll, pitch, yaw, as in URDF, is three's intrinsic ZYX. */
export const quaternionOf = (rpy: Vec3): Quaternion => new Quaternion().setFromEuler(new Euler(...rpy, 'ZYX'));

/** A pose as people give one, with its angles in degrees. */
export const poseFromUser = (position: Vec3, rpy: Vec3): Pose => ({
  position,
  quaternion: quaternionOf(rpy.map(MathUtils.degToRad) as Vec3).toArray(),
});

export function rpyOf(frame: Matrix4): Vec3 {
  const { x, y, z } = new Euler().setFromRotationMatrix(frame, 'ZYX');
  // Noise would otherwise make a half turn read 180 one time and -180 the next.
  return [x, y, z].map((angle) => (angle < HALF_TURN_NOISE - Math.PI ? Math.PI : angle)) as Vec3;
}

/** A frame as people read one. */
export const poseForUser = (frame: Matrix4) => ({
  position: new Vector3().setFromMatrixPosition(frame).toArray().map(rounded) as Vec3,
  rpy: rpyOf(frame).map((angle) => rounded(MathUtils.radToDeg(angle))) as Vec3,
});
