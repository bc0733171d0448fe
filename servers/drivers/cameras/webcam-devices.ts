/** The webcams of this machine, and the arguments that open one. */
import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { CellError } from '../../contract/refusal.ts';
import { askFfmpeg } from './ffmpeg.ts';

export interface Webcam {
  name: string;
  number: number;
  /** What ffmpeg is given. It comes from the system, and never from a config. */
  id: string;
  /** A further node of a Linux camera, which mostly holds metadata. Only its number or path chooses it. */
  secondary?: boolean;
}

export interface Mode {
  size?: [number, number];
  fps?: number;
}

/** AVFoundation has no default that cameras accept. */
const MAC_MODE = { size: [1280, 720], fps: 30 } satisfies Mode;

/** ffmpeg's own list would leave out the cameras that this user may not open, and not tell nodes apart. */
export function linuxDevices(folder = '/sys/class/video4linux'): Webcam[] {
  const nodes = existsSync(folder) ? readdirSync(folder).filter((node) => /^video\d+$/.test(node)) : [];
  return nodes
    .map((node) => {
      const read = (file: string) => readFileSync(join(folder, node, file), 'utf8').trim();
      return {
        name: read('name'),
        number: Number(node.slice(5)),
        id: `/dev/${node}`,
        secondary: read('index') !== '0',
      };
    })
    .sort((a, b) => a.number - b.number);
}

/** A screen is listed as a video device too, and is no camera. */
export function macDevices(listing: string): Webcam[] {
  const [video = ''] = listing.split('AVFoundation audio devices');
  return [...video.matchAll(/\] \[(\d+)\] (.+)/g)]
    .map(([, id = '', name = '']) => ({ name: name.trim(), number: Number(id), id }))
    .filter(({ name }) => !/^Capture screen \d+/.test(name));
}

/** Before ffmpeg 5 a heading tells video from audio, and since then a word after each name. */
export function windowsDevices(listing: string): Webcam[] {
  const [video = ''] = listing.split('DirectShow audio devices');
  return [...video.matchAll(/\] +"(.+)"(?: \((.+)\))?\s+\[.*\] +Alternative name "(.+)"/g)]
    .filter(([, , kinds = 'video']) => kinds !== 'audio')
    .map(([, name = '', , id = ''], number) => ({ name, number, id }));
}

export async function listDevices(): Promise<Webcam[]> {
  const listing = (format: string) => askFfmpeg(['-f', format, '-list_devices', 'true', '-i', 'dummy']);
  if (process.platform === 'darwin') return macDevices(await listing('avfoundation'));
  return process.platform === 'win32' ? windowsDevices(await listing('dshow')) : linuxDevices();
}

/** By number, by path, by name, or by a part of the name that only one has. */
export function chooseDevice(wanted: string, devices: Webcam[]): Webcam {
  const path = wanted.startsWith('/') && existsSync(wanted) ? realpathSync(wanted) : wanted;
  const cameras = devices.filter(({ secondary }) => !secondary);
  const lower = wanted.toLowerCase();
  const isNumber = /^\d+$/.test(wanted);
  const [found, ...others] =
    [
      devices.filter(({ id, number }) => (isNumber ? number === Number(wanted) : id === path)),
      cameras.filter(({ name }) => name.toLowerCase() === lower),
      cameras.filter(({ name }) => !isNumber && name.toLowerCase().includes(lower)),
    ].find(({ length }) => length) ?? [];
  if (found && !others.length) return found;
  const listed = (some: Webcam[]) => some.map(({ name, number }) => `"${name}" (${number})`).join(', ');
  if (found)
    throw new CellError(`"${wanted}" could be ${listed([found, ...others])}. Set device to its number or path.`);
  throw new CellError(
    cameras.length
      ? `No USB camera is "${wanted}". Plug it in, or set device to one of ${listed(cameras)}.`
      : `No USB camera is "${wanted}", and this machine has none. Plug it in.`,
  );
}

export function deviceArguments(platform: string, { id }: Webcam, mode: Mode): string[] {
  const usual: Mode = platform === 'darwin' ? MAC_MODE : {};
  const { size = usual.size, fps = usual.fps } = mode;
  const options = [...(size ? ['-video_size', size.join('x')] : []), ...(fps ? ['-framerate', `${fps}`] : [])];
  // Probing would hold the first frames back.
  options.push('-probesize', '32');
  if (platform === 'darwin') return ['-f', 'avfoundation', ...options, '-i', `${id}:none`];
  // DirectShow's usual buffer is smaller than one large frame.
  if (platform === 'win32') return ['-f', 'dshow', ...options, '-rtbufsize', '32M', '-i', `video=${id}`];
  return ['-f', 'v4l2', ...options, '-i', id];
}

/** AVFoundation takes only an exact mode, and lists its modes as it refuses one. This is the nearest that keeps what was asked for. */
export function offeredMode(log: string, { size, fps }: Mode): Mode | undefined {
  const distance = (mode: Required<Mode>) =>
    Math.abs(mode.size[0] - MAC_MODE.size[0]) +
    Math.abs(mode.size[1] - MAC_MODE.size[1]) +
    Math.abs(mode.fps - MAC_MODE.fps) * 10;
  return [...log.matchAll(/(\d+)x(\d+)@\[[\d.]+ ([\d.]+)\]fps/g)]
    .map(([, width, height, most]): Required<Mode> => ({ size: [Number(width), Number(height)], fps: Number(most) }))
    .filter((mode) => (!size || `${size}` === `${mode.size}`) && (!fps || Math.abs(fps - mode.fps) < 0.5))
    .sort((a, b) => distance(a) - distance(b))[0];
}
