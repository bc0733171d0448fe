import { z } from 'zod';
import type { Frame } from '../../contract/camera-frame.ts';
import { rounded } from '../../contract/numbers.ts';
import { Refusal } from '../../contract/refusal.ts';
import type { SceneStamp } from '../../control/freshness.ts';
import type { Seen } from '../../control/sightings.ts';
import type { Station } from '../../control/station.ts';
import type { Detection } from '../../vision/detect.ts';
import { tool } from '../device.ts';
import { deviceServer } from '../device-server.ts';

const INSTRUCTIONS = `Begin with look. It gives each object an id, which stays the same from frame to frame. A label gives only colour and shape: name things from the picture. Look again to check a result.
The arm may hide things, so look from its home pose. For something that look does not list, use get_frame and locate.`;

const NO_DEPTH =
  "This camera has no depth. Objects were found by colour and placed on the table's plane: positions and sizes are rough, and heights unknown. Things that show next to the arm are left out: move it aside to see them.";

const frame_id = z.string();
const camera = z.string().optional().describe('From describe_cell.');

/** A flag that is false is left out: it would only cost the model tokens. */
const brief = ({ round, hollow, partial, ...measures }: Omit<Seen, 'position' | 'yaw' | 'top'>) => ({
  ...measures,
  ...(round && { round }),
  ...(hollow && { hollow }),
  ...(partial && { partial }),
});

/** Sizes need no pose, only depth and intrinsics. A frame without intrinsics has a focal length of 1. */
const canMeasure = ({ uncalibrated, flat, camera }: Frame) => !uncalibrated || (!flat && camera.fx > 1);

/** What a camera without a pose can tell. The ids hold for this frame alone. */
function unplaced(found: Detection[]) {
  const idOf = (index: number) => `unplaced-${index + 1}`;
  return found.map(({ label, pixel, size, on, round, hollow, partial }, index) =>
    brief({ id: idOf(index), label, pixel, size, on: typeof on === 'number' ? idOf(on) : on, round, hollow, partial }),
  );
}

/** One client's view of the shared camera. `sight` is kept on the frame that this client last saw. */
export function cameraServer(station: Station, sight: { frameId?: string } = {}) {
  const capture = async ({ camera }: { camera?: string } = {}) => {
    const cell = await station.cell();
    const chosen = cell.cameras.named(camera);
    const stamp = { ...cell.freshness.stamp(cell.measure()), camera: chosen.name };
    const reference = await cell.frames.add((await cell.cameras.capture(chosen)).frame, stamp);
    sight.frameId = reference.frame_id;
    return reference;
  };
  const { vision } = station;
  /** Whatever a client reads from a frame, it may aim by. */
  const open = async (id: string) => {
    const frame = (await station.cell()).frames.get(id);
    sight.frameId = id;
    return frame;
  };
  const objectsIn = async (id: string) => {
    const { frames, stage, sightings } = await station.cell();
    const [frame, stamp] = [await open(id), frames.stampOf(id) as SceneStamp];
    if (!canMeasure(frame)) throw new Refusal('uncalibrated', `${frame.uncalibrated} Tell the user.`);
    const found = await vision.ask((them) => them.detect(stage.packed, frame, stamp.scene));
    if (!found) return { objects: [], note: `No table was found to look on. ${frame.uncalibrated}` };
    if (frame.uncalibrated)
      return {
        objects: unplaced(found),
        note: `Only sizes were measured, and no move takes these ids. ${frame.uncalibrated}`,
      };
    return { objects: sightings.note(found, frame, stamp).map(brief), ...(frame.flat && { note: NO_DEPTH }) };
  };
  const cloud = async (id: string) => (await station.cell()).frames.cloud(id);

  const tools = {
    look: tool({
      description:
        "Takes a frame. Returns frame_id, a marked picture, and each object's id, centre, size, yaw and what it is on, in metres from base_link and degrees. partial: partly hidden, so guessed.",
      input: z.strictObject({ camera }),
      reads: true,
      async run(input) {
        const reference = await capture(input);
        const frame = await open(reference.frame_id);
        // A camera that cannot measure still has a picture to show.
        const found = canMeasure(frame)
          ? await objectsIn(reference.frame_id)
          : { objects: undefined, note: `No objects were looked for. ${frame.uncalibrated}` };
        const view = await vision.ask((them) => them.markedView(frame, found.objects ?? []));
        return { ...reference, ...view, ...found };
      },
    }),
    capture_frame_ref: tool({
      description: 'Takes a frame, and returns only its frame_id, path and size.',
      input: z.strictObject({ camera }),
      reads: true,
      run: capture,
    }),
    get_frame: tool({
      description:
        'Shows a frame, scaled down or cropped. Pixel (u, v) of the image is (region[0] + u / scale, region[1] + v / scale) in the frame.',
      input: z.strictObject({
        frame_id,
        max_size: z.int().min(16).max(4096).default(640).describe('Of the longest side.'),
        region: z
          .array(z.int().min(0))
          .length(4)
          .optional()
          .describe("Left, top, width and height, in the frame's pixels."),
      }),
      reads: true,
      async run({ frame_id, max_size, region }) {
        const frame = await open(frame_id);
        return { frame_id, ...(await vision.ask((them) => them.view(frame, max_size, region))) };
      },
    }),
    locate: tool({
      description:
        "The position of the surface at a frame's pixel, in metres from base_link: an object's near side, not its centre.",
      input: z.strictObject({
        frame_id,
        pixel: z.array(z.number()).length(2).describe('x from the left and y from the top, in the whole frame.'),
        height: z.number().optional().describe("The surface's z, for a camera without depth."),
      }),
      reads: true,
      async run({ frame_id, pixel, height }) {
        const frame = await open(frame_id);
        const { position, depth } = await vision.ask((them) => them.locate(frame, pixel, height));
        return { frame_id, position: position.map(rounded), depth: rounded(depth) };
      },
    }),
    detect_objects: tool({
      description: "A frame's objects, as look lists them.",
      input: z.strictObject({ frame_id }),
      reads: true,
      run: async ({ frame_id }) => ({ frame_id, ...(await objectsIn(frame_id)) }),
    }),
  };

  const resources = {
    'frame://camera/latest': {
      name: 'latest frame',
      description: 'The same as capture_frame_ref.',
      read: () => capture(),
    },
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
  return deviceServer(
    { name: 'interlock-camera', instructions: INSTRUCTIONS, tools: () => tools, resources },
    station.options.alone,
  );
}
