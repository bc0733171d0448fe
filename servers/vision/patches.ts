/**
 * Splits what stands on the table into patches, each of one object. Things part where depth jumps, or at a concave
 * crease. Where things are plainly coloured, colour parts them instead: it also tells flush blocks apart.
 */
import { areAlike, colorOf } from './colors.ts';
import { borderOf, flood } from './flood.ts';
import { shareOf, thinned } from './statistics.ts';
import { continuityOf, gridOf, MIN_PIXELS, surfacesOf } from './surfaces.ts';
import { isExact, type TableView } from './table.ts';

/** A surface is printed if this share of it is specks of colour. */
const PRINTED = 0.04;
/** Colour and depth disagree this many pixels from an edge. */
const FRINGE = 3;
/**
 * A patch is a marking on another if their seam is this share of its border. Two flush blocks meet along less than half.
 * A shorter seam will do for one of the same colour.
 */
const MARKING = { seam: 0.5, shortSeam: 0.15 };
/** A fringe is at most this many metres broad, this many times smaller than its thing, and this near the table's shade. */
const SMEAR = { breadth: 0.015, smaller: 4, shade: 1.35 };

/** The parts of `among` that have no jump in depth between them. */
export const connected = (view: TableView, among: number[]): number[][] =>
  flood(gridOf(view), among, continuityOf(view)).filter(({ length }) => length >= MIN_PIXELS);

export function patchesIn(view: TableView, raised: number[]): number[][] {
  const { rgb, depth, camera } = view;
  const [grid, isContinuous] = [gridOf(view), continuityOf(view)];
  const { surfaces, owner } = surfacesOf(view, raised);
  const paints = flood(grid, raised, (from, to, seed) => isContinuous(from, to) && areAlike(rgb, seed, to));
  const isSpeck = new Uint8Array(depth.length);
  for (const pixels of paints) if (pixels.length < MIN_PIXELS) for (const pixel of pixels) isSpeck[pixel] = 1;

  const steps = [-1, 1, -camera.width, camera.width].map((step) => FRINGE * step);
  const isPrinted = surfaces.map((pixels) => {
    const inner = thinned(pixels, 500).filter((pixel) => steps.every((step) => owner[pixel + step] === owner[pixel]));
    return inner.length >= MIN_PIXELS && shareOf(inner, (pixel) => isSpeck[pixel] === 1) > PRINTED;
  });
  const isPlain = (pixel: number) => !owner[pixel] || !isPrinted[(owner[pixel] as number) - 1];
  const plain = paints.filter(({ length }) => length >= MIN_PIXELS).map((pixels) => pixels.filter(isPlain));
  const patches = [...surfaces.filter((_, i) => isPrinted[i]), ...plain].filter(({ length }) => length >= MIN_PIXELS);
  return isExact(view) ? patches : withMarkings(view, patches, owner);
}

/** Gives labels, glare and shade back to what they are on. A seam is a border between two patches of one surface. */
function withMarkings(view: TableView, given: number[][], owner: Int32Array): number[][] {
  const {
    rgb,
    depth,
    camera: { width },
  } = view;
  const patches = given
    .map((pixels) => ({ pixels, color: colorOf(rgb, pixels), border: 0, seams: new Map<number, number>() }))
    .sort((a, b) => a.pixels.length - b.pixels.length);
  const numbers = new Int32Array(depth.length);
  for (const [index, { pixels }] of patches.entries()) for (const pixel of pixels) numbers[pixel] = index + 1;
  for (const [index, patch] of patches.entries())
    for (const pixel of patch.pixels)
      for (let side = 0; side < 4; side++) {
        const step = side < 2 ? 2 * side - 1 : (2 * side - 5) * width;
        let next = pixel + step;
        // Where two colours meet there are specks of a third.
        for (let gap = 0; gap < 2 * FRINGE && !numbers[next] && owner[next] === owner[pixel]; gap++) next += step;
        const other = (numbers[next] ?? 0) - 1;
        if (other === index) continue;
        patch.border++;
        if (other >= 0 && owner[pixel] && owner[next] === owner[pixel])
          patch.seams.set(other, (patch.seams.get(other) ?? 0) + 1);
      }

  const kept = new Set(patches.keys());
  for (let count = 0; count !== kept.size; ) {
    count = kept.size;
    for (const index of kept) {
      const { color, border, seams } = patches[index] as Patch;
      const [into] =
        [...seams]
          .sort((a, b) => b[1] - a[1])
          .find(([other, seam]) => {
            const isLike = color && color === patches[other]?.color;
            return seam > border * (isLike ? MARKING.shortSeam : MARKING.seam);
          }) ?? [];
      if (into === undefined) continue;
      merge(patches, index, into);
      kept.delete(index);
    }
  }
  return [...kept].map((index) => (patches[index] as Patch).pixels);
}

interface Patch {
  pixels: number[];
  color: string;
  /** Lengths in pixels. Seams are by the other patch's index. */
  border: number;
  seams: Map<number, number>;
}

function merge(patches: Patch[], index: number, into: number): void {
  const [part, whole] = [patches[index], patches[into]] as [Patch, Patch];
  if (part.pixels.length > whole.pixels.length) whole.color = part.color;
  for (const pixel of part.pixels) whole.pixels.push(pixel);
  whole.border += part.border - (part.seams.get(into) ?? 0) - (whole.seams.get(index) ?? 0);
  for (const [other, seam] of part.seams) whole.seams.set(other, (whole.seams.get(other) ?? 0) + seam);
  part.seams.clear();
  for (const { seams } of patches) {
    const seam = seams.get(index);
    if (seams.delete(index)) seams.set(into, (seams.get(into) ?? 0) + (seam as number));
  }
  whole.seams.delete(into);
}

/** A stereo camera smears a thing's depth over the table beside it. Such a fringe still has the table's colour. */
export function withoutFringes<Thing extends { pixels: number[] }>(
  view: TableView,
  things: Thing[],
  raised: number[],
): Thing[] {
  const { rgb, depth, camera } = view;
  /** For each pixel, how large its thing is. 0 on the table. */
  const sizes = new Int32Array(depth.length);
  for (const pixel of raised) sizes[pixel] = 1;
  for (const { pixels } of things) for (const pixel of pixels) sizes[pixel] = pixels.length;
  const most = Math.max(...things.map(({ pixels }) => pixels.length));
  const isFringe = ({ pixels }: Thing) => {
    if (pixels.length > most / SMEAR.smaller) return false;
    const border = borderOf({ width: camera.width, length: depth.length }, pixels);
    const breadth = (((2 * pixels.length) / border.length) * (depth[pixels[0] as number] as number)) / camera.fx;
    const beyond = border.map(([inside, outside]) => outside + FRINGE * (outside - inside));
    const table = thinned(
      beyond.filter((pixel) => sizes[pixel] === 0),
      12,
    );
    const isTableLike = (pixel: number) => shareOf(table, (other) => areAlike(rgb, pixel, other, SMEAR.shade)) > 0.3;
    return (
      breadth < SMEAR.breadth &&
      shareOf(beyond, (pixel) => (sizes[pixel] as number) > SMEAR.smaller * pixels.length) > 0.05 &&
      shareOf(thinned(pixels, 40), isTableLike) > 0.6
    );
  };
  return things.filter((thing) => !isFringe(thing));
}
