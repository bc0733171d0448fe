/** Whatever a robot, a camera or a client sends, it is read rightly or refused in words. */
import { EventEmitter } from 'node:events';
import fc from 'fast-check';
import sharp from 'sharp';
import { expect, onTestFinished, test, vi } from 'vitest';
import { decode } from '../../servers/drivers/cameras/codec.ts';
import { httpShot } from '../../servers/drivers/cameras/http-source.ts';
import { colorOf, depthOf, image } from '../../servers/drivers/cameras/ros-messages.ts';
import { Bus } from '../../servers/drivers/feetech/bus.ts';
import { ActionClient } from '../../servers/drivers/ros/action.ts';
import { Rtde } from '../../servers/drivers/ur/rtde.ts';
import { Dialogue } from '../../servers/drivers/ur/sockets.ts';
import { calibrate } from '../../servers/vision/calibration.ts';
import { EMULATORS, eventually, openCell } from './drivers-rig.ts';
import { chunked, expectClear, expectFinite, holds, mutatedBytes, mutatedJson } from './fuzz.ts';
import { HOME, openRig } from './rig.ts';

const cuts = fc.array(fc.nat(), { maxLength: 8 });
const listOf = (item, length) => fc.array(item, { minLength: length, maxLength: length });

class FakeSocket extends EventEmitter {
  write() {}
  setEncoding = () => this;
  destroy = (error) => (this.error ??= error);
}

function packet(letter, body) {
  const whole = Buffer.concat([Buffer.from(`  ${letter}`), body]);
  whole.writeUInt16BE(whole.length);
  return whole;
}

function reading([joints, mode]) {
  const body = Buffer.alloc(53, 1);
  for (const [i, value] of joints.entries()) body.writeDoubleBE(value, 1 + 8 * i);
  body.writeInt32BE(mode, 49);
  return packet('U', body);
}

async function hearRtde(chunks) {
  const [socket, heard] = [new FakeSocket(), []];
  const fields = { joints: ['actual_q', 'VECTOR6D'], mode: ['robot_mode', 'INT32'] };
  const subscribed = new Rtde(socket).subscribe(fields, 125, ({ joints, mode }) => heard.push([joints, mode]));
  socket.emit('data', packet('O', Buffer.from('\x01VECTOR6D,INT32')));
  await subscribed;
  for (const chunk of chunks) socket.emit('data', chunk);
  return { heard, error: socket.error };
}

test('RTDE readings come whole however they are cut, among text messages', () =>
  holds(100, fc.array(fc.tuple(listOf(fc.double(), 6), fc.integer())), cuts, async (sent, at) => {
    const stream = Buffer.concat(sent.flatMap((each) => [reading(each), packet('M', Buffer.from('a warning'))]));
    expect(await hearRtde(chunked(stream, at))).toEqual({ heard: sent });
  }));

test('damaged RTDE ends the link in words', () => {
  const stream = Buffer.concat([1, 2, 3].map((mode) => reading([HOME, mode])));
  const resized = fc.uint8Array({ maxLength: 80, size: 'max' }).map((body) => packet('U', body));
  return holds(200, fc.oneof(mutatedBytes(stream), resized), cuts, async (bytes, at) => {
    const { heard, error } = await hearRtde(chunked(bytes, at));
    if (error) expectClear(error);
    expect(heard.length).toBeLessThanOrEqual(bytes.length / 56);
  });
});

test("a dashboard's answers meet their questions however they are cut", () =>
  holds(50, fc.array(fc.string()), cuts, async (lines, at) => {
    const socket = new FakeSocket();
    const dialogue = new Dialogue(socket, /^[^\n]*\n/);
    const answers = Promise.all(lines.map(() => dialogue.ask('stop')));
    for (const chunk of chunked(Buffer.from(lines.map((line) => `${line}\n`).join('')), at))
      socket.emit('data', `${chunk}`);
    expect(await answers).toEqual(lines.map((line) => line.trim()));
  }));

test('a ROS image of any size, padding and byte order gives its pixels and depths', () => {
  const side = fc.integer({ min: 1, max: 9 });
  const encodings = fc.constantFrom('rgb8', 'bgr8', 'rgba8', 'bgra8');
  return holds(
    100,
    side,
    side,
    fc.nat(5),
    encodings,
    fc.boolean(),
    async (width, height, padding, encoding, is_bigendian) => {
      const message = (encoding, size, write) => {
        const step = width * size + padding;
        const data = Buffer.alloc(step * height, 255);
        for (let i = 0; i < width * height; i++) write(data, Math.floor(i / width) * step + (i % width) * size, i);
        return image.parse({ width, height, step, encoding, is_bigendian, data: data.toString('base64') });
      };
      const shot = await colorOf(
        message(encoding, encoding.length - 1, (data, at, i) => {
          for (const [channel, letter] of [...'rgb'].entries()) data[at + encoding.indexOf(letter)] = 3 * i + channel;
        }),
      );
      expect([...shot.rgb]).toEqual([...Array(3 * width * height).keys()]);
      const depths = message('16UC1', 2, (data, at, i) =>
        data[is_bigendian ? 'writeUInt16BE' : 'writeUInt16LE'](250 * i, at),
      );
      expect([...(await depthOf(depths, shot))]).toEqual(Array.from({ length: width * height }, (_, i) => i / 4));
    },
  );
});

test('damaged ROS images and camera_info give finite positions or a refusal', async (context) => {
  const robot = await EMULATORS['ros 2']();
  const raw = (encoding, size) => ({
    width: 8,
    height: 8,
    step: 8 * size,
    encoding,
    data: Buffer.alloc(64 * size, 63).toString('base64'),
  });
  const lens = { width: 8, height: 8, d: [0, 0, 0, 0, 0], k: [99, 0, 4, 0, 99, 4, 0, 0, 1], p: Array(12).fill(0) };
  const sound = { '/color': raw('rgb8', 3), '/depth': raw('32FC1', 4), '/info': lens };
  const pose = { position: [0.5, 0, 1], rpy: [180, 0, 0] };
  const { camera } = await openCell(context, robot, {
    camera: { topic: '/color', depth_topic: '/depth', info_topic: '/info', pose },
  });
  const damage = fc.oneof(
    ...Object.keys(sound).map((topic) => mutatedJson(sound[topic]).map((message) => ({ [topic]: message }))),
  );
  await holds(40, damage, async (damaged) => {
    robot.topics = { ...sound, ...damaged };
    const frame = await camera.call('capture_frame_ref');
    const found = frame.frame_id ? await camera.call('locate', { frame_id: frame.frame_id, pixel: [0, 0] }) : frame;
    if (found.position) expect(found.position.every(Number.isFinite)).toBe(true);
    else expectClear(new Error(found));
  });
});

test('damaged joint states never put anything but numbers in the cell', async (context) => {
  const robot = await EMULATORS['ros 2']();
  const { cell } = await openCell(context, robot);
  const sound = { header: { stamp: { sec: 5, nanosec: 0 } }, name: robot.names, position: robot.joints };
  const report = cell.driver.onmeasure;
  const seen = [];
  cell.driver.onmeasure = () => [seen.push(cell.measure()), report()];
  await holds(10, listOf(mutatedJson(sound), 10), async (messages) => {
    for (const message of messages) robot.publish('/joint_states', message);
    await eventually(() => expect(seen.length).toBeGreaterThan(0));
    for (const snapshot of seen.splice(0)) expectFinite([snapshot, snapshot.joints.map((value) => value ** 2)]);
  });
});

test("an action's result is a success only by its status, and its fields have their types", () => {
  const sound = { op: 'action_result', status: 6, values: { position: 0.04, stalled: true, error_code: 0 } };
  return holds(100, mutatedJson(sound).filter(Boolean), async (message) => {
    const ros = Object.assign(new EventEmitter(), { callOnConnection: ({ id }) => ros.emit(id, message) });
    const { status, result = {} } = new ActionClient(ros, 2, '/gripper', 'GripperCommand').send({}).ending ?? {};
    expect(status === 'succeeded').toBe(message.status === 4);
    expect([typeof (result.position ?? 0), typeof (result.stalled ?? false)]).toEqual(['number', 'boolean']);
  });
});

const picture = (format, channels = 3) =>
  sharp({ create: { width: 16, height: 12, channels, background: '#00f' } })
    .toFormat(format)
    .toBuffer();

test('a damaged picture gives three bytes a pixel or an error', async () => {
  const files = [
    await picture('jpeg'),
    await picture('png', 4),
    await sharp(await picture('png', 4))
      .toColourspace('grey16')
      .toBuffer(),
  ];
  await holds(60, fc.oneof(...files.map(mutatedBytes)), (bytes) =>
    decode(bytes).then(({ width, height, rgb }) => void expect(rgb).toHaveLength(3 * width * height), expectClear),
  );
});

test('an MJPEG stream gives its first picture however it is cut, and a damaged one ends', async () => {
  const part = Buffer.concat([
    Buffer.from('--edge\r\nContent-Type: image/jpeg\r\n\r\n'),
    await picture('jpeg'),
    Buffer.from('\r\n'),
  ]);
  const stream = Buffer.concat([part, part]);
  const headers = { 'content-type': 'multipart/x-mixed-replace; boundary=edge' };
  const fetch = vi.spyOn(globalThis, 'fetch');
  onTestFinished(() => fetch.mockRestore());
  const shoot = (bytes, at) => {
    fetch.mockResolvedValue({ ok: true, headers: new Headers(headers), body: chunked(bytes, at) });
    return httpShot('', {}, new AbortController().signal);
  };
  await holds(30, mutatedBytes(stream), cuts, async (damaged, at) => {
    expect(await shoot(stream, at)).toMatchObject({ width: 16, height: 12 });
    await shoot(damaged, at).catch(expectClear);
  });
});

test('any points give a finite calibration or an error', () => {
  const coarse = (most, step) => fc.nat(most).map((value) => value * step);
  const sighting = fc.record({ position: listOf(coarse(3, 0.1), 3), pixel: listOf(coarse(2, 200), 2) });
  return holds(6, listOf(sighting, 6), fc.boolean(), async (sightings, known) => {
    const lens = { width: 640, height: 480, fx: 500, fy: 500, cx: 320, cy: 240 };
    await (async () => calibrate(sightings, { ...lens, intrinsics: known ? lens : undefined }))().then(
      expectFinite,
      expectClear,
    );
  });
});

test("any numbers in a move's arguments give a finite plan or a refusal", async () => {
  const { arm, close } = await openRig();
  onTestFinished(close);
  const moves = [{ joints: HOME }, { position: [0.4, 0, 0.3], rpy: [180, 0, -90] }];
  await holds(
    100,
    fc.oneof(
      ...moves.flatMap((move) =>
        Object.keys(move).map((key) => mutatedJson(move[key]).map((value) => ({ ...move, [key]: value }))),
      ),
    ),
    async (args) => {
      const answer = await arm.call('check_move', args);
      if (answer.feasible) expect([...answer.joints, answer.duration].every(Number.isFinite)).toBe(true);
      else expect(answer.reason ?? answer).toMatch(/^(limit_exceeded|unreachable|collision): /);
    },
  );
});

test("servos' replies come whole however they are cut and padded, and one with a flipped bit is left out", () => {
  const replyOf = (id, data) => {
    const body = [id, data.length + 2, 0, ...data];
    return Buffer.of(0xff, 0xff, ...body, ~body.reduce((sum, byte) => sum + byte) & 0xff);
  };
  const byte = fc.oneof(fc.constant(0xff), fc.nat(0xff));
  const servo = fc.record({
    data: fc.array(byte, { minLength: 2, maxLength: 2 }),
    noise: fc.array(fc.constantFrom(0, 0xff), { maxLength: 3 }),
    flip: fc.option(fc.nat(63), { freq: 2 }),
  });
  return holds(30, fc.array(servo, { minLength: 1, maxLength: 6 }), fc.array(fc.nat()), async (servos, cuts) => {
    const bytes = servos.flatMap(({ data, noise, flip }, at) => {
      const reply = replyOf(at + 1, data);
      if (flip !== null) reply[flip >> 3] ^= 1 << (flip & 7);
      return [...noise, ...reply];
    });
    const port = new EventEmitter();
    port.write = () =>
      queueMicrotask(() => {
        for (const chunk of chunked(Buffer.from(bytes), cuts)) port.emit('data', chunk);
      });
    const replies = await new Bus(port).read(
      [...servos.keys()].map((at) => at + 1),
      56,
      2,
      1,
    );
    for (const [at, { data, flip }] of servos.entries()) {
      // Noise may stand in for a damaged header.
      if (flip === null || (flip < 16 && replies.has(at + 1))) expect([...replies.get(at + 1)]).toEqual(data);
      else expect(replies.has(at + 1)).toBe(false);
    }
  });
});
