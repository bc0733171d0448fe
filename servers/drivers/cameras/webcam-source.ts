/** USB cameras, and videos that stand in for one. Each stays open while it is asked for pictures. */
import { statSync } from 'node:fs';
import { CellError } from '../../contract/refusal.ts';
import { type CameraSettings, TEST_PATTERN } from '../../contract/settings/camera.ts';
import { askFfmpeg } from './ffmpeg.ts';
import type { Shot } from './shot.ts';
import { VideoStream } from './video-stream.ts';
import { chooseDevice, deviceArguments, listDevices, type Mode, offeredMode } from './webcam-devices.ts';

/** No playlists, which name other files and addresses. */
const ONLY_A_VIDEO = ['-protocol_whitelist', 'file', '-format_whitelist', 'mov,matroska,avi'];

/** By device or video. */
const streams = new Map<string, Promise<{ mode: string; stream: VideoStream } | undefined>>();

function videoArguments(video: string, { size = [640, 480], fps = 30 }: Mode): string[] {
  if (video === TEST_PATTERN) return ['-re', '-f', 'lavfi', '-i', `testsrc2=size=${size.join('x')}:rate=${fps}`];
  if (!statSync(video, { throwIfNoEntry: false })?.isFile()) throw new CellError(`There is no file ${video}.`);
  return ['-re', '-stream_loop', '-1', ...ONLY_A_VIDEO, '-i', `file:${video}`];
}

/** Resolves once the stream has given a picture. */
async function open({ device = '', video }: CameraSettings, mode: Mode): Promise<VideoStream> {
  const timing = /version n?([0-4]\.|5\.0)/.test(await askFfmpeg(['-version'])) ? '-vsync' : '-fps_mode';
  const found = video ? undefined : chooseDevice(device, await listDevices());
  const start = async (tried: Mode): Promise<VideoStream> => {
    const input = found ? deviceArguments(process.platform, found, tried) : videoArguments(video as string, tried);
    const stream = new VideoStream(input, timing);
    try {
      await stream.next();
      return stream;
    } catch (error) {
      const offered = tried === mode && offeredMode(stream.log, mode);
      if (offered) return start(offered);
      throw error;
    }
  };
  return start(mode);
}

export async function webcamShot(settings: CameraSettings): Promise<Shot> {
  const { device, video, intrinsics, fps, size = intrinsics && [intrinsics.width, intrinsics.height] } = settings;
  const [key, mode] = [`${device} ${video}`, `${size} ${fps}`];
  const current = Promise.resolve(streams.get(key)).then(async (before) => {
    if (before?.mode === mode && before.stream.isOpen) return before;
    // A device can be opened only once.
    before?.stream.close();
    await before?.stream.ended;
    return { mode, stream: await open(settings, { size, fps }) };
  });
  streams.set(
    key,
    current.catch(() => undefined),
  );
  return (await current).stream.next();
}
