/** Other people's colour and depth frames, which the project does not contain. */
import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import sharp from 'sharp';
import { frameOf } from '../../servers/drivers/cameras/real-camera.ts';

const FRAMES = process.env.INTERLOCK_TEST_FRAMES ?? resolve('../shared/rgbd');

export const lackingFrames = existsSync(FRAMES) ? undefined : `there is no ${FRAMES} (set INTERLOCK_TEST_FRAMES)`;

/** It has intrinsics, and no pose. */
export async function realFrame(name) {
  const { color, depth, intrinsics } = JSON.parse(readFileSync(join(FRAMES, `${name}.json`), 'utf8'));
  const rgb = await sharp(join(FRAMES, color)).raw().toBuffer();
  const raw = await sharp(join(FRAMES, depth)).toColourspace('grey16').raw({ depth: 'ushort' }).toBuffer();
  const metres = Float32Array.from(new Uint16Array(raw.buffer, raw.byteOffset, raw.length / 2), (mm) => mm / 1000);
  return frameOf({ ...intrinsics, intrinsics, rgb, depth: metres }, undefined);
}
