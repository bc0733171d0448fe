/**
 * Splits what stands on the table into patches, each of one object. Things part where depth jumps, or at a concave
 * crease. Where things are plainly coloured, colour parts them instead: it also tells flush blocks apart.
 */
import { areAlike } from './colors.ts';
import { flood } from './flood.ts';
import { shareOf, thinned } from './statistics.ts';
import { continuityOf, gridOf, MIN_PIXELS, surfacesOf } from './surfaces.ts';
import type { TableView } from './table.ts';

/** A surface is printed if this share of it is specks of colour. */
const PRINTED = 0.04;
/** Colour and depth disagree this many pixels from an edge. */
const FRINGE = 3;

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
  return [...surfaces.filter((_, index) => isPrinted[index]), ...plain].filter(({ length }) => length >= MIN_PIXELS);
}
