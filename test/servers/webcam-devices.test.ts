/** No macOS or Windows runs here. Their listings are written after ffmpeg's manual and its users' reports. */
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cameraSettings } from '../../servers/contract/settings/camera.ts';
import { meaningOf } from '../../servers/drivers/cameras/ffmpeg.ts';
import {
  chooseDevice,
  deviceArguments,
  linuxDevices,
  macDevices,
  offeredMode,
  windowsDevices,
} from '../../servers/drivers/cameras/webcam-devices.ts';

const logOf = (source, lines, end = '\n') => lines.map((line) => `[${source} @ 0x7f81] ${line}${end}`).join('');

const MAC = logOf('AVFoundation indev', [
  'AVFoundation video devices:',
  '[0] FaceTime HD Camera',
  '[1] HD Pro Webcam C920',
  '[2] Capture screen 0',
  'AVFoundation audio devices:',
  '[0] MacBook Pro Microphone',
]);
const pnp = (id) => `@device_pnp_\\\\?\\usb#vid_046d&pid_${id}#{65e8773d}\\global`;
const entry = (name, id, kind = '') => [` "${name}"${kind}`, `    Alternative name "${pnp(id)}"`];
const WINDOWS = {
  4: ['DirectShow video devices', entry('Cam: left', 1), entry('C920', 2), 'DirectShow audio devices', entry('Mic', 3)],
  7: [entry('Cam: left', 1, ' (video)'), entry('Mic (C920)', 3, ' (audio)'), entry('C920', 2, ' (audio, video)')],
};

test('macOS: cameras are listed without screens and microphones, and opened by number', () => {
  const devices = macDevices(MAC);
  expect(devices.map(({ name }) => name)).toEqual(['FaceTime HD Camera', 'HD Pro Webcam C920']);
  expect(deviceArguments('darwin', chooseDevice('c920', devices), {}).join(' ')).toBe(
    '-f avfoundation -video_size 1280x720 -framerate 30 -probesize 32 -i 1:none',
  );
});

test('macOS: a refused mode gives way to the nearest on offer, unless the config asked for it', () => {
  const log = logOf('avfoundation', [
    'Selected framerate (30.000000) is not supported by the device.',
    'Supported modes:',
    '  640x480@[1.000000 25.000000]fps',
    '  1280x720@[10.000000 10.000000]fps',
    '  1280x720@[29.970000 29.970000]fps',
  ]);
  expect(offeredMode(log, {})).toEqual({ size: [1280, 720], fps: 29.97 });
  expect(offeredMode(log, { size: [640, 480] })).toEqual({ size: [640, 480], fps: 25 });
  expect(offeredMode(log, { fps: 60 })).toBeUndefined();
  expect(meaningOf(log)).toContain('does not offer this size and fps');
});

test.for([4, 7])('Windows, ffmpeg %i: a camera is opened by its unique name, which holds no colon', (version) => {
  const devices = windowsDevices(logOf('dshow', WINDOWS[version].flat(), '\r\n'));
  expect(devices.map(({ name, number }) => `${number} ${name}`)).toEqual(['0 Cam: left', '1 C920']);
  expect(deviceArguments('win32', chooseDevice('Cam: left', devices), { size: [640, 480], fps: 15 }).join(' ')).toBe(
    `-f dshow -video_size 640x480 -framerate 15 -probesize 32 -rtbufsize 32M -i video=${pnp(1)}`,
  );
  expect(() => chooseDevice('C920:audio=Mic', devices)).toThrow('one of "Cam: left" (0), "C920" (1)');
});

test('Linux: a name, a number, a path or a link chooses a listed device, and nothing else does', () => {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'v4l-')));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const nodes = { video0: ['Desk', 0], video1: ['Desk', 1], video10: ['Twin', 0], video2: ['Twin', 0] };
  for (const [node, [name, index]] of Object.entries(nodes)) {
    mkdirSync(join(dir, node));
    for (const [file, text] of Object.entries({ name, index })) writeFileSync(join(dir, node, file), `${text}\n`);
  }
  const devices = linuxDevices(dir);
  expect(['desk', '1', '/dev/video10'].map((wanted) => chooseDevice(wanted, devices).number)).toEqual([0, 1, 10]);
  expect(deviceArguments('linux', devices[0], {}).join(' ')).toBe('-f v4l2 -probesize 32 -i /dev/video0');
  symlinkSync(join(dir, 'video2'), join(dir, 'by-id'));
  expect(chooseDevice(join(dir, 'by-id'), [{ ...devices[2], id: join(dir, 'video2') }]).number).toBe(2);
  expect(() => chooseDevice('Twin', devices)).toThrow('could be "Twin" (2), "Twin" (10)');
  for (const wanted of ['7', dir, 'testsrc', '-f lavfi', 'file:clip.mp4', 'Desk; true'])
    expect(() => chooseDevice(wanted, devices)).toThrow('one of "Desk" (0), "Twin" (2), "Twin" (10)');
});

test.for([
  ['/dev/video0: Device or resource busy', 'Another program'],
  ['Could not run graph (sometimes caused by a device already in use by other application)', 'Another program'],
  ['Cannot open video device /dev/video0: Permission denied', 'group video'],
  ['ioctl(VIDIOC_DQBUF): No such device', 'unplugged'],
  ['ioctl(VIDIOC_STREAMON): No space left on device', 'USB bus is full'],
  ['something new', '(something new). See whether the camera is plugged in'],
])('"%s" is put in words that say what to do', ([log, words]) => {
  expect(meaningOf(`${log}\n`)).toContain(words);
});

test('settings take the device 0, and refuse two sources, a video that is no path, and a stray size', () => {
  expect(cameraSettings.parse({ device: 0, size: [640, 480] })[0].device).toBe('0');
  for (const given of [{ device: 0, topic: '/c' }, { video: 'concat:a|b' }, { topic: '/c', fps: 5 }])
    expect(cameraSettings.safeParse(given).success).toBe(false);
});
