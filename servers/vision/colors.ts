/** Compares and names colours, whatever the light on them. */
import { quantile, thinned } from './statistics.ts';

/** Each name, with the hue in degrees at which the next begins. */
const HUES = [
  ['red', 15],
  ['orange', 42],
  ['yellow', 72],
  ['green', 170],
  ['blue', 260],
  ['purple', 335],
  ['red', 360],
] as const;
const MIN_SATURATION = 0.3;
/** Of the brightest channel. */
const BELOW = { black: 60, brown: 160, grey: 175 };
/** Noise sets the hue of what is dark, so this much grey is added to each channel first. */
const HAZE = 12;
/** How far the channels' shares of two like colours differ in sum, and how much brighter one may be. */
const ALIKE = { tint: 0.16, shade: 2.1 };
/** A thing has a colour if this share of it does. */
const MOSTLY = 0.6;

/** Whether two pixels may show one paint in different light. `shade` is how many times brighter one may be. */
export function areAlike(rgb: Uint8Array, a: number, b: number, shade = ALIKE.shade): boolean {
  const red = (rgb[3 * a] as number) + HAZE;
  const green = (rgb[3 * a + 1] as number) + HAZE;
  const blue = (rgb[3 * a + 2] as number) + HAZE;
  const otherRed = (rgb[3 * b] as number) + HAZE;
  const otherGreen = (rgb[3 * b + 1] as number) + HAZE;
  const otherBlue = (rgb[3 * b + 2] as number) + HAZE;
  const sum = red + green + blue;
  const gain = sum / (otherRed + otherGreen + otherBlue);
  const tint =
    Math.abs(red - gain * otherRed) + Math.abs(green - gain * otherGreen) + Math.abs(blue - gain * otherBlue);
  return tint < ALIKE.tint * sum && gain < shade && gain > 1 / shade;
}

function hueAt(rgb: Uint8Array, pixel: number): string {
  const [red = 0, green = 0, blue = 0] = rgb.subarray(3 * pixel, 3 * pixel + 3);
  const most = Math.max(red, green, blue);
  const chroma = most - Math.min(red, green, blue);
  if (chroma <= (most + 2 * HAZE) * MIN_SATURATION) return 'grey';
  const sixths =
    most === red
      ? 6 + (green - blue) / chroma
      : most === green
        ? 2 + (blue - red) / chroma
        : 4 + (red - green) / chroma;
  return HUES.find(([, until]) => (sixths % 6) * 60 < until)?.[0] ?? 'red';
}

/** The name of the colour that most of the pixels have, or else an empty one. `gain` makes up for shade. */
export function colorOf(rgb: Uint8Array, pixels: number[], gain = 1): string {
  const [some, values] = [thinned(pixels, 150), new Map<string, number[]>()];
  for (const pixel of some) {
    const hue = hueAt(rgb, pixel);
    if (!values.has(hue)) values.set(hue, []);
    values.get(hue)?.push(Math.max(...rgb.subarray(3 * pixel, 3 * pixel + 3)));
  }
  const [hue, all] = [...values].find(([, { length }]) => length >= MOSTLY * some.length) ?? ['', []];
  const lit = gain * quantile(all, 0.85);
  if (hue === 'orange' && lit < BELOW.brown) return 'brown';
  if (hue !== 'grey') return hue;
  return lit < BELOW.black ? 'black' : lit < BELOW.grey ? 'grey' : 'white';
}
