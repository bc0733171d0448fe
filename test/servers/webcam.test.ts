/** A real ffmpeg, on its own test pattern and on files. */
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { cameraSettings } from '../../servers/contract/settings/camera.ts';
import { takeShot } from '../../servers/drivers/cameras/real-camera.ts';
import { Lab } from '../support/lab.ts';
import { EMULATORS, openCell } from './drivers-rig.ts';

const hasFfmpeg = !spawnSync('ffmpeg', ['-version']).error;
const shoot = (settings) => takeShot(cameraSettings.parse(settings)[0]);
const LEVELS_A_SECOND = 10;

/** A video whose brightness tells the time. Its name would trip a shell, a filter graph and a URL. */
function clockVideo() {
  const path = join(new Lab().dir, "a b;$(c),d=e:'f'.avi");
  const source = `color=s=320x240:r=10:d=24,format=gray,geq=lum=T*${LEVELS_A_SECOND}`;
  execFileSync('ffmpeg', [
    '-v',
    'error',
    '-f',
    'lavfi',
    '-i',
    source.replace('320x240', '16x16'),
    '-s',
    '320x240',
    '-c:v',
    'ffv1',
    `file:${path}`,
  ]);
  return path;
}

/** The ids of the ffmpegs that read this file. */
const readers = (video) =>
  execFileSync('ps', ['-Aww', '-o', 'pid=,args='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => /^ *\d+ ffmpeg /.test(line) && line.includes(video))
    .map((line) => Number.parseInt(line, 10));

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

test('without ffmpeg, a camera says how to install it', async () => {
  vi.stubEnv('PATH', new Lab().dir);
  await expect(shoot({ device: 0 })).rejects.toThrow(/need ffmpeg.*apt install ffmpeg/);
});

describe.skipIf(!hasFfmpeg)(hasFfmpeg ? 'with ffmpeg' : 'SKIPPED, since ffmpeg is not installed', () => {
  test('a picture comes after the exposure has settled, is never one that had queued, and the device closes when idle', async () => {
    const video = clockVideo();
    const seconds = async () => (await shoot({ video })).rgb[0] / LEVELS_A_SECOND;
    const first = await seconds();
    expect(first).toBeGreaterThanOrEqual(1);
    const opened = readers(video);
    // While this thread is busy, frames queue.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000);
    expect((await seconds()) - first).toBeGreaterThanOrEqual(1);
    expect([opened.length, readers(video)]).toEqual([1, opened]);
    const now = performance.now.bind(performance);
    vi.spyOn(performance, 'now').mockImplementation(() => now() + 11_000);
    await expect.poll(() => readers(video)).toEqual([]);
  });

  test('a camera that freezes says so, and is opened afresh', async () => {
    const video = clockVideo();
    await shoot({ video });
    const [frozen] = readers(video);
    process.kill(frozen, 'SIGSTOP');
    await expect(shoot({ video })).rejects.toThrow('has frozen. Unplug it');
    expect((await shoot({ video })).width).toBe(320);
    expect(readers(video)).not.toContain(frozen);
  });

  test('a frozen ffmpeg ends with its worker', async (context) => {
    const video = clockVideo();
    const { camera, station } = await openCell(context, await EMULATORS['ros 2'](), { camera: { video } });
    expect(await camera.call('capture_frame_ref')).toMatchObject({ width: 320, height: 240 });
    process.kill(readers(video)[0], 'SIGSTOP');
    station.vision.close();
    await expect.poll(() => readers(video)).toEqual([]);
  });

  test('a frozen ffmpeg ends with a process that is killed', async ({ onTestFinished }) => {
    const video = clockVideo();
    const script = `const { takeShot } = await import('./servers/drivers/cameras/real-camera.ts');
      console.log((await takeShot({ video: process.env.VIDEO })).width); process.stdin.resume();`;
    const env = { ...process.env, VIDEO: video };
    const host = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script], { env });
    onTestFinished(() => void host.kill());
    await once(host.stdout, 'data');
    process.kill(readers(video)[0], 'SIGSTOP');
    host.kill('SIGKILL');
    await expect.poll(() => readers(video)).toEqual([]);
  });

  test('the test pattern has the size that is asked for; a playlist and an unknown device are refused', async () => {
    const { width, height, rgb } = await shoot({ video: 'test-pattern', size: [160, 90] });
    expect([width, height, rgb.length, new Set(rgb).size > 20]).toEqual([160, 90, 43_200, true]);
    const lab = new Lab();
    writeFileSync(join(lab.dir, 'list.mp4'), 'ffconcat version 1.0\nfile other.avi\n');
    await expect(shoot({ video: join(lab.dir, 'list.mp4') })).rejects.toThrow('must be an MP4');
    await expect(shoot({ device: 'testsrc' })).rejects.toThrow('No USB camera is "testsrc"');
    expect(await lab.cli('cameras')).toMatchObject({ code: 0, stdout: expect.stringMatching(/No USB camera|device/) });
  });
});
