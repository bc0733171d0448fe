import { z } from 'zod';
import { rounded } from '../../contract/numbers.ts';
import type { Station } from '../../control/station.ts';
import { tool } from '../device.ts';
import { deviceServer } from '../device-server.ts';

const frame_id = z.string().describe('From capture_frame_ref.');

/** One client's view of the shared camera. `sight` is kept on the frame that this client last saw. */
export function cameraServer(station: Station, sight: { frameId?: string } = {}) {
  const capture = async () => {
    const cell = await station.cell();
    const stamp = cell.freshness.stamp();
    const reference = await cell.frames.add(await cell.camera.capture(cell.stage, cell.measure()), stamp);
    sight.frameId = reference.frame_id;
    return reference;
  };
  const { vision } = station;
  const open = async (id: string) => (await station.cell()).frames.get(id);
  const cloud = async (id: string) => (await station.cell()).frames.cloud(id);

  const tools = {
    capture_frame_ref: tool({
      description:
        'Takes a colour and depth frame, and returns a reference to it, never pixels: { frame_id, path, width, height, seq, timestamp }. The arm may hide things, so look from the home pose.',
      input: z.strictObject({}),
      reads: true,
      run: capture,
    }),
    get_frame: tool({
      description:
        'Shows a frame as an image, scaled down or cropped. Pixel (u, v) of the image is (region[0] + u / scale, region[1] + v / scale) in the frame, which is what locate takes.',
      input: z.strictObject({
        frame_id,
        max_size: z.int().min(16).max(4096).default(640).describe('The longest side of the image, in pixels.'),
        region: z
          .array(z.int().min(0))
          .length(4)
          .optional()
          .describe("Left, top, width and height, in the frame's pixels."),
      }),
      reads: true,
      async run({ frame_id, max_size, region }) {
        const frame = await open(frame_id);
        sight.frameId = frame_id;
        return { frame_id, ...(await vision.ask((them) => them.view(frame, max_size, region))) };
      },
    }),
    locate: tool({
      description:
        "Where the surface seen at a pixel is: { position, depth }, in metres in the frame of base_link. That is a point on an object's near side, not its centre.",
      input: z.strictObject({
        frame_id,
        pixel: z.array(z.number()).length(2).describe('x from the left and y from the top, in the whole frame.'),
        height: z
          .number()
          .optional()
          .describe('For a camera without depth: the z of the surface that the pixel shows.'),
      }),
      reads: true,
      async run({ frame_id, pixel, height }) {
        const frame = await open(frame_id);
        const { position, depth } = await vision.ask((them) => them.locate(frame, pixel, height));
        return { frame_id, position: position.map(rounded), depth: rounded(depth) };
      },
    }),
    detect_objects: tool({
      description:
        "Finds the brightly coloured objects in a frame. Each has a label, a pixel, its yaw in degrees, and in metres in the frame of base_link its centre's position, its size and the height of its top. Objects of one colour that overlap in the image count as one.",
      input: z.strictObject({ frame_id }),
      reads: true,
      async run({ frame_id }) {
        const { frames, model } = await station.cell();
        const [frame, floor] = [frames.get(frame_id), model.fixtures[0]?.pose.position[2] ?? 0];
        return { frame_id, objects: await vision.ask((them) => them.detect(frame, floor)) };
      },
    }),
  };

  const resources = {
    'frame://camera/latest': { name: 'latest frame', description: 'The same as capture_frame_ref.', read: capture },
    'cloud://camera/latest': {
      name: 'latest point cloud',
      description: "A reference to a new frame's coloured points, as a PLY file in metres in the frame of base_link.",
      read: async () => cloud((await capture()).frame_id),
    },
    'cloud://camera/{frame_id}': {
      name: 'point cloud',
      description: 'The same for a frame that was taken before.',
      read: cloud,
    },
  };
  return deviceServer({ name: 'interlock-camera', tools: () => tools, resources }, station.options.alone);
}
