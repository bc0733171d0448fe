import { blankFrame, type Frame } from '../../contract/camera-frame.ts';
import { cameraModelOf } from '../../contract/cameras.ts';
import { CellError, Refusal } from '../../contract/refusal.ts';
import { type CameraSettings, type Intrinsics, isWebcam } from '../../contract/settings/camera.ts';
import { causeOf } from '../cause.ts';
import { unlessAborted } from '../waiting.ts';
import { isDistorted, undistort } from './lens.ts';
import type { Shot } from './shot.ts';

const PATIENCE_SECONDS = 5;
const CALIBRATE = 'Calibrate it under Cameras in the console, or with `interlock calibrate`.';
/** It may have to be found and opened first. */
const WEBCAM_PATIENCE_SECONDS = 15;

async function fetchShot(camera: CameraSettings, signal: AbortSignal): Promise<Shot> {
  if (isWebcam(camera)) return unlessAborted((await import('./webcam-source.ts')).webcamShot(camera), signal);
  if (camera.url) return (await import('./http-source.ts')).httpShot(camera.url, camera.headers, signal);
  return (await import('./ros-source.ts')).rosShot(camera.bridge ?? '', camera, signal);
}

export async function takeShot(camera: CameraSettings): Promise<Shot> {
  const done = new AbortController();
  const seconds = isWebcam(camera) ? WEBCAM_PATIENCE_SECONDS : PATIENCE_SECONDS;
  const timer = setTimeout(() => done.abort(new Error(`no picture in ${seconds} s`)), seconds * 1000);
  try {
    const shot = await fetchShot(camera, done.signal);
    return corrected({ ...shot, intrinsics: scaledTo(shot, lensOf(camera, shot)) });
  } catch (error) {
    if (error instanceof CellError)
      throw new Refusal('not_found', `The camera ${camera.name} gave no picture. ${error.fact}`);
    // A library's message may quote the address, and the token in it.
    const cause = causeOf(error as Error).replace(/\b(?:http|ws)s?:\/\/\S+/gi, 'its address');
    throw new Refusal('not_found', `The camera gave no picture (${cause}). Ask the user to check it and cell.camera.`);
  } finally {
    clearTimeout(timer);
    done.abort();
  }
}

/** The config's intrinsics come first. If they say nothing of distortion, the camera's own word on it holds. */
function lensOf({ intrinsics: given }: CameraSettings, { intrinsics: told }: Shot): Intrinsics | undefined {
  return given ? { ...given, distortion: given.distortion ?? told?.distortion } : told;
}

/** The shot as a pinhole camera would have taken it. */
function corrected(shot: Shot): Shot {
  const { rgb, depth, intrinsics } = shot;
  if (!isDistorted(intrinsics)) return shot;
  const pinhole = { rgb: new Uint8Array(rgb.length), depth: depth && new Float32Array(depth.length) };
  undistort(shot, intrinsics, pinhole);
  const raw = { rgb: new Uint8Array(new SharedArrayBuffer(rgb.length)), intrinsics };
  raw.rgb.set(rgb);
  return { ...shot, ...pinhole, intrinsics: { ...intrinsics, distortion: undefined }, raw };
}

/** Intrinsics hold for the same view at another resolution, and not for one of another shape. */
function scaledTo({ width, height }: Shot, lens?: Intrinsics): Intrinsics | undefined {
  const scale = width / (lens?.width ?? 1);
  if (!lens || Math.abs(lens.height * scale - height) > 1) return undefined;
  const centred = (value: number) => (value + 0.5) * scale - 0.5;
  return {
    ...lens,
    width,
    height,
    fx: lens.fx * scale,
    fy: lens.fy * scale,
    cx: centred(lens.cx),
    cy: centred(lens.cy),
  };
}

function lackOf({ intrinsics, distorted, width, height }: Shot, pose: CameraSettings['pose']): string | undefined {
  if (distorted)
    return "The camera's image is distorted in a way that cannot be corrected. Set cell.camera.topic to the rectified one.";
  if (!intrinsics) return `The camera has no intrinsics for ${width} by ${height} pixels. ${CALIBRATE}`;
  return pose ? undefined : `The camera's pose is not known. ${CALIBRATE}`;
}

/** Its pose is the one on its mount. */
export function frameOf(shot: Shot, pose: CameraSettings['pose']): Frame {
  const { width, height, rgb, depth } = shot;
  const frame = blankFrame(cameraModelOf(shot.intrinsics ?? { width, height, fx: 1, fy: 1, cx: 0, cy: 0 }, pose));
  frame.rgb.set(rgb);
  if (depth) frame.depth.set(depth);
  return { ...frame, flat: !depth, uncalibrated: lackOf(shot, pose), raw: shot.raw };
}
