import { createServer } from 'node:http';
import sharp from 'sharp';
import { Matrix4, Vector3 } from 'three';
import { expect, test, vi } from 'vitest';
import { calibrate } from '../../servers/vision/calibration.ts';
import { EMULATORS, openCell } from './drivers-rig.ts';
import { seeded } from './rig.ts';

/** A metre above the table, looking straight down, with the image's x along the base's. */
const ABOVE = { position: [0.5, 0, 1], rpy: [180, 0, 0] };
const LENS = { width: 64, height: 48, fx: 100, fy: 100, cx: 32, cy: 24 };
const pixels = (bytes) => Buffer.concat(Array(64 * 48).fill(Buffer.from(bytes)));
const colorOf = async ({ path }) => [...(await sharp(path).raw().toBuffer()).subarray(0, 3)];

test.for([1, 2])(
  'a ROS %i camera gives colour and depth, and positions once it is calibrated',
  async (version, context) => {
    const robot = await EMULATORS[`ros ${version}`]();
    const image = (encoding, bytes) => ({
      width: 64,
      height: 48,
      step: 64 * bytes.length,
      encoding,
      data: pixels(bytes).toString('base64'),
    });
    const matrices = (d) => Object.entries({ d, k: [100, 0, 32, 0, 100, 24, 0, 0, 1], p: Array(12).fill(0) });
    const info = (d) => ({
      ...LENS,
      ...Object.fromEntries(matrices(d).map(([key, value]) => [version === 1 ? key.toUpperCase() : key, value])),
    });
    const depth =
      version === 1 ? image('16UC1', [0x20, 0x03]) : image('32FC1', new Uint8Array(Float32Array.of(0.8).buffer));
    robot.topics = { '/color': image('bgr8', [10, 20, 200]), '/depth': depth, '/info': info([0, 0, 0, 0, 0]) };
    const camera = { topic: '/color', depth_topic: '/depth', info_topic: '/info', pose: ABOVE };
    const cell = await openCell(context, robot, { camera });
    const locate = async () =>
      cell.camera.call('locate', { frame_id: (await cell.camera.call('capture_frame_ref')).frame_id, pixel: [42, 4] });

    expect(await colorOf(await cell.camera.call('capture_frame_ref'))).toEqual([200, 20, 10]);
    expect((await locate()).position).toEqual([0.58, 0.16, 0.2]);
    for (const distortion_model of ['plumb_bob', 'rational_polynomial']) {
      robot.topics['/info'] = { ...info([-0.9, 0, 0, 0, 0]), distortion_model };
      expect((await locate()).position).toEqual([0.58, 0.16, 0.2]);
    }
    robot.topics['/info'] = { ...info([-0.9, 0, 0, 0, 0]), distortion_model: 'double_sphere' };
    expect(await locate()).toMatch(/^uncalibrated.*distorted/);
    robot.topics['/info'] = { ...info([0, 0, 0, 0]), distortion_model: 'equidistant' };
    expect(await locate()).toMatch(/^uncalibrated.*distorted/);
    robot.topics['/color'].data = 'AAAA';
    expect(await cell.camera.call('capture_frame_ref')).toContain('cut short');
  },
);

test("a real camera's frame ages, named or not, and the arm's state does not", async (context) => {
  const robot = await EMULATORS['ros 2']();
  robot.topics = { '/c': { ...LENS, step: 192, encoding: 'rgb8', data: pixels([9, 9, 9]).toString('base64') } };
  const { arm, camera, cell } = await openCell(context, robot, { camera: { topic: '/c' } });
  const { frame_id } = await camera.call('look');
  const { seq, joints } = await arm.call('get_current_pose');
  // The clocks are shifted only for the checks, or the arm would seem to have fallen silent.
  const later = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 61_000);
  const goals = [{ kind: 'joints', joints }];
  const asked = [{ frameId: frame_id }, { seenFrameId: frame_id }, {}].map((basis) =>
    cell.preview(goals, { stateSeq: seq, ...basis }, {}).then(() => 'offered', String),
  );
  later.mockRestore();
  const old = expect.stringMatching(/stale_state: .*frame.* is over 60 s old/);
  expect(await Promise.all(asked)).toEqual([old, old, 'offered']);
});

test.for([
  ['with a stamp', (sec) => ({ stamp: { sec, nanosec: 0 } })],
  ['with none', () => undefined],
])("a latched ROS topic's old image %s is not taken for a new one", async ([, header], context) => {
  const robot = await EMULATORS['ros 2']();
  const image = (sec) => ({
    ...LENS,
    header: header(sec),
    step: 192,
    encoding: 'rgb8',
    data: pixels([sec, 0, 0]).toString('base64'),
  });
  robot.latched = { '/c': image(1) };
  robot.topics = { '/c': image(2) };
  const { camera } = await openCell(context, robot, { camera: { topic: '/c' } });
  expect(await colorOf(await camera.call('capture_frame_ref'))).toEqual([2, 0, 0]);
});

test.for(['png', 'jpeg'])(
  'a compressed ROS image in %s keeps its colours, and a damaged one is refused',
  async (format, context) => {
    const robot = await EMULATORS['ros 2']();
    const file = await sharp({ create: { width: 64, height: 48, channels: 3, background: '#c8140a' } })
      .toFormat(format)
      .toBuffer();
    const message = { format: `rgb8; ${format} compressed bgr8`, data: file.toString('base64') };
    robot.topics = { '/color/compressed': message };
    const { camera } = await openCell(context, robot, { camera: { topic: '/color/compressed' } });
    const frames = await Promise.all([1, 2, 3].map(() => camera.call('capture_frame_ref')));
    expect(frames).toMatchObject(Array(3).fill({ width: 64, height: 48 }));
    expect(await colorOf(frames[2])).toEqual([200, 20, 10].map((value) => expect.closeTo(value, -1)));
    message.data = message.data.slice(0, 80);
    expect(await camera.call('capture_frame_ref')).toMatch(/^not_found: The camera gave no picture/);
  },
);

test('an HTTP camera gives a snapshot or the first picture of a stream, and locates only when calibrated', async (context) => {
  const jpeg = await sharp({ create: { width: 128, height: 96, channels: 3, background: '#00f' } })
    .jpeg()
    .toBuffer();
  const server = createServer((request, response) => {
    if (request.url === '/still') return response.writeHead(200, { 'content-type': 'image/jpeg' }).end(jpeg);
    if (request.url !== '/stream') return response.writeHead(401).end();
    response.writeHead(200, { 'content-type': 'multipart/x-mixed-replace; boundary="edge"' });
    const part = Buffer.concat([Buffer.from('--edge\r\nContent-Type: image/jpeg\r\n\r\n'), jpeg, Buffer.from('\r\n')]);
    const timer = setInterval(() => [part.subarray(0, 4), part.subarray(4)].map((half) => response.write(half)), 10);
    response.on('close', () => clearInterval(timer));
  });
  const open = async (path, more = {}) => {
    const robot = await EMULATORS.ur();
    const { camera } = await openCell(context, robot, {
      camera: path && { url: `http://127.0.0.1:${port}${path}`, ...more },
    });
    return { camera, frame: await camera.call('capture_frame_ref') };
  };
  const holder = await EMULATORS.mcp();
  context.onTestFinished(() => holder.close());
  const port = await holder.serve(server);

  const still = await open('/still');
  expect(await colorOf(still.frame)).toEqual([0, 0, 254]);
  for (const [tool, more] of [['locate', { pixel: [1, 1], height: 0 }], ['detect_objects']])
    expect(await still.camera.call(tool, { frame_id: still.frame.frame_id, ...more })).toMatch(
      /^uncalibrated.*interlock calibrate/,
    );

  expect(await still.camera.call('look')).toMatchObject({ width: 128, note: expect.stringContaining('calibrate') });

  const {
    camera,
    frame: { frame_id },
  } = await open('/stream', { intrinsics: LENS, pose: ABOVE });
  expect(await camera.call('locate', { frame_id, pixel: [84, 8] })).toContain('no depth');
  expect((await camera.call('locate', { frame_id, pixel: [84, 8], height: 0.2 })).position).toEqual([
    0.578, 0.162, 0.2,
  ]);
  expect((await open('/private')).frame).toContain('401');
  expect((await open(undefined)).frame).toContain('no camera');
});

test('a noisy camera that repeats one picture has frozen, and a still image has not', async (context) => {
  const source = { seed: 1, isLive: false };
  const server = createServer(async (_, response) => {
    const random = seeded(7919 * (source.isLive ? ++source.seed : source.seed));
    const grain = Buffer.from(Uint8Array.from({ length: 64 * 48 * 3 }, () => 120 + 8 * random()));
    response.end(
      await sharp(grain, { raw: { width: 64, height: 48, channels: 3 } })
        .png()
        .toBuffer(),
    );
  });
  const holder = await EMULATORS.mcp();
  context.onTestFinished(() => holder.close());
  const url = `http://127.0.0.1:${await holder.serve(server)}`;
  const { camera } = await openCell(context, await EMULATORS.ur(), { camera: { url } });
  for (const isLive of [false, true]) {
    source.isLive = isLive;
    for (let i = 0; i < 5; i++) expect(await camera.call('capture_frame_ref')).toMatchObject({ width: 64 });
  }
  // It freezes on a picture that nobody has fetched, which is no newer for being different.
  Object.assign(source, { seed: 100, isLive: false });
  await new Promise((resolve) => setTimeout(resolve, 1100));
  expect(await camera.call('capture_frame_ref')).toMatch(/^not_found: .*very same picture.*off and on/);
  source.isLive = true;
  expect(await camera.call('capture_frame_ref')).toMatchObject({ width: 64 });
});

test('calibration finds a camera anywhere around the table, and its error shows a wrong pixel', () => {
  const random = seeded(8);
  const image = { width: 1280, height: 720 };
  for (let trial = 0; trial < 4; trial++) {
    const [bearing, focal] = [random() * 2 * Math.PI, 600 + random() * 900];
    const eye = new Vector3(0.5 + Math.cos(bearing) * random(), Math.sin(bearing) * random(), 0.8 + random());
    const view = new Matrix4()
      .lookAt(new Vector3(0.5, 0, 0), eye, new Vector3(random(), random(), -1))
      .setPosition(eye)
      .invert();
    const sightings = Array.from({ length: 10 }, (_, i) => {
      const position = [0.3 + 0.4 * random(), 0.4 * random() - 0.2, (i % 3) * 0.12];
      const { x, y, z } = new Vector3(...position).applyMatrix4(view);
      return { position, pixel: [Math.round(639.5 + (focal * x) / z), Math.round(359.5 + (focal * y) / z)] };
    });
    const lens = {
      ...image,
      intrinsics: trial % 2 ? undefined : { ...image, fx: focal, fy: focal, cx: 639.5, cy: 359.5 },
    };
    const { pose, errors } = calibrate(sightings, lens);
    expect(new Vector3().setFromMatrixPosition(pose).distanceTo(eye)).toBeLessThan(trial % 2 ? 0.1 : 0.02);
    expect(Math.max(...errors)).toBeLessThan(0.004);
    sightings[3].pixel[0] += 60;
    expect(calibrate(sightings, lens).errors[3]).toBeGreaterThan(0.02);
    const flat = sightings.map(({ position, pixel }) => ({ position: position.with(2, 0), pixel }));
    expect(() => calibrate(flat, image)).toThrow('one plane');
  }
});
