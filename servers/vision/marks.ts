/** A small picture of a frame, with each object's id written beside it. */
import type { Frame } from '../contract/camera-frame.ts';
import { encodeJpeg, type Pixels } from '../drivers/cameras/codec.ts';
import { GLYPH, hasDot } from './font.ts';
import { MAX_IMAGE_BYTES } from './images.ts';

const LONGEST_SIDE = 512;
const PADDING = 2;
const TAG_HEIGHT = GLYPH.height + 2 * PADDING;
/** How far a tag stands from its object's pixel, so as not to hide it. */
const LEADER = 26;
const [BLACK, WHITE] = [0, 255];

interface Mark {
  id: string;
  pixel: [number, number];
}

interface Tag {
  left: number;
  top: number;
  width: number;
}

/** Shrunk before it is written on, so that the letters stay sharp. */
function shrunk({ rgb, camera }: Frame, scale: number): Pixels {
  const side = (length: number) => Math.max(1, Math.floor(length * scale));
  const [width, height] = [side(camera.width), side(camera.height)];
  const small = new Uint8Array(3 * width * height);
  for (let y = 0, to = 0; y < height; y++)
    for (let x = 0; x < width; x++) {
      const from = 3 * (Math.floor(y / scale) * camera.width + Math.floor(x / scale));
      for (let channel = 0; channel < 3; channel++) small[to++] = rgb[from + channel] as number;
    }
  return { width, height, rgb: small };
}

function fill({ width, height, rgb }: Pixels, left: number, top: number, across: number, down: number, grey: number) {
  const [from, to] = [Math.max(left, 0), Math.min(left + across, width)];
  for (let y = Math.max(top, 0); y < Math.min(top + down, height); y++)
    rgb.fill(grey, 3 * (y * width + from), 3 * (y * width + to));
}

/** The nearest free place above or below a pixel. */
function placeTag(picture: Pixels, taken: Tag[], x: number, y: number, width: number): Tag {
  const left = Math.max(Math.min(x - Math.floor(width / 2), picture.width - width), 0);
  const isFree = (top: number) =>
    top >= 0 &&
    top + TAG_HEIGHT <= picture.height &&
    !taken.some(
      (tag) => Math.abs(tag.top - top) <= TAG_HEIGHT && tag.left <= left + width && left <= tag.left + tag.width,
    );
  for (let away = LEADER; away < picture.height; away += PADDING) {
    const top = [y - away - TAG_HEIGHT, y + away].find(isFree);
    if (top !== undefined) return { left, top, width };
  }
  return { left, top: y, width };
}

function write(picture: Pixels, { left, top, width }: Tag, text: string): void {
  fill(picture, left, top, width, TAG_HEIGHT, WHITE);
  for (const [index, character] of [...text].entries())
    for (let row = 0; row < GLYPH.height; row++)
      for (let column = 0; column < GLYPH.width; column++)
        if (hasDot(character, column, row))
          fill(picture, left + PADDING + index * (GLYPH.width + 1) + column, top + PADDING + row, 1, 1, BLACK);
}

/** A JPEG, as base64, and its size as a share of the frame's. */
export async function markedView(frame: Frame, marks: Mark[]) {
  const scale = Math.min(LONGEST_SIDE / Math.max(frame.camera.width, frame.camera.height), 1);
  const picture = shrunk(frame, scale);
  const tags: (Tag & { id: string })[] = [];
  for (const { id, pixel } of marks) {
    const [x, y] = [Math.round(pixel[0] * scale), Math.round(pixel[1] * scale)];
    const tag = placeTag(picture, tags, x, y, id.length * (GLYPH.width + 1) - 1 + 2 * PADDING);
    fill(picture, x, Math.min(y, tag.top), 1, Math.abs(y - tag.top), WHITE);
    fill(picture, x - 1, y - 1, 3, 3, WHITE);
    tags.push({ ...tag, id });
  }
  for (const tag of tags) write(picture, tag, tag.id);
  const { image } = await encodeJpeg(picture, [0, 0, picture.width, picture.height], LONGEST_SIDE, MAX_IMAGE_BYTES);
  return { image: Buffer.from(image).toString('base64'), scale };
}
