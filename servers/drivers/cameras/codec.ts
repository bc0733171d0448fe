/**
 * PNG and JPEG, in JavaScript and WASM: a native codec can crash the process, and Stop with it. Each function holds
 * its thread until it is done, so the cell reaches them through its worker.
 */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { PNG } from 'pngjs';
import { MAX_PIXELS } from './shot.ts';

/** Three bytes a pixel, along the rows. */
export interface Pixels {
  width: number;
  height: number;
  rgb: Uint8Array;
}

/** Left, top, width and height. */
export type Crop = [number, number, number, number];

const JPEG_QUALITY = 85;
const PNG_START = 0x89504e47;
const JPEG_START = 0xffd8;

const bufferOf = ({ buffer, byteOffset, byteLength }: Uint8Array) => Buffer.from(buffer, byteOffset, byteLength);

export function encodePng({ width, height, rgb }: Pixels): Uint8Array {
  const options = { colorType: 2, inputColorType: 2, inputHasAlpha: false, filterType: 1, deflateLevel: 1 } as const;
  return PNG.sync.write({ width, height, data: bufferOf(rgb) } as PNG, { ...options, deflateStrategy: 0 });
}

/** A region as a JPEG of at most `maxSize` pixels a side, and smaller if it would pass `maxBytes`. */
export async function encodeJpeg(pixels: Pixels, region: Crop, maxSize: number, maxBytes: number) {
  const [{ default: factory }, { defaultOptions }] = await Promise.all([
    import('@jsquash/jpeg/codec/enc/mozjpeg_enc.js'),
    import('@jsquash/jpeg/meta.js'),
  ]);
  const encoder = await factory(instanceOf('enc/mozjpeg_enc'));
  // The standard tables and one pass: the defaults take several times as long to save a few bytes.
  const options = { ...defaultOptions, quality: JPEG_QUALITY, baseline: true, progressive: false, quant_table: 0 };
  const longest = Math.max(region[2], region[3]);
  for (let size = Math.min(maxSize, longest); ; ) {
    const [width, height] = [region[2], region[3]].map((side) => Math.max(1, Math.round((side * size) / longest))) as [
      number,
      number,
    ];
    const image = encoder.encode(shrunk(pixels, region, width, height), width, height, options);
    if (image.length <= maxBytes) return { image, width, height };
    size = Math.floor(size * Math.min(0.7, Math.sqrt(maxBytes / image.length)));
  }
}

/** A region at a smaller size, as RGBA. Each pixel is the mean of those that it covers. */
function shrunk({ width: stride, rgb }: Pixels, [left, top, across, down]: Crop, width: number, height: number) {
  const rgba = new Uint8ClampedArray(4 * width * height);
  for (let y = 0, to = 0; y < height; y++) {
    const [y0, y1] = [top + Math.round((y * down) / height), top + Math.round(((y + 1) * down) / height)];
    for (let x = 0; x < width; x++, to += 4) {
      const x0 = left + Math.round((x * across) / width);
      const x1 = left + Math.round(((x + 1) * across) / width);
      for (let channel = 0; channel < 3; channel++) {
        let sum = 0;
        for (let row = y0; row < y1; row++)
          for (let column = x0; column < x1; column++) sum += rgb[3 * (row * stride + column) + channel] as number;
        rgba[to + channel] = sum / ((x1 - x0) * (y1 - y0));
      }
    }
  }
  return rgba;
}

export async function decode(bytes: Uint8Array): Promise<Pixels> {
  const file = bufferOf(bytes);
  const isPng = file.length >= 24 && file.readUInt32BE(0) === PNG_START;
  if (!isPng && !(file.length >= 2 && file.readUInt16BE(0) === JPEG_START))
    throw new Error('the picture must be a JPEG or a PNG');
  // A small file can claim a huge picture, so its header is read first.
  const count = isPng ? file.readUInt32BE(16) * file.readUInt32BE(20) : jpegPixelCount(file);
  if (count > MAX_PIXELS) throw new Error(`the picture is over the pixel limit of ${MAX_PIXELS}`);
  try {
    if (!count) throw new Error('it has no size');
    const { width, height, data } = isPng ? PNG.sync.read(file) : await decodeJpeg(file);
    const rgb = new Uint8Array(3 * width * height);
    for (let from = 0, to = 0; to < rgb.length; from++) if (from % 4 !== 3) rgb[to++] = data[from] as number;
    return { width, height, rgb };
  } catch (error) {
    throw new Error(`the picture is damaged: ${(error as Error).message}`);
  }
}

/** Walks the segments to the frame's header. */
function jpegPixelCount(file: Buffer): number {
  for (let at = 2; at + 9 <= file.length && file[at] === 0xff; ) {
    const marker = file[at + 1] as number;
    const isFrame = marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker);
    if (isFrame) return file.readUInt16BE(at + 5) * file.readUInt16BE(at + 7);
    const hasNoLength = marker === 0x01 || (marker >= 0xd0 && marker <= 0xd9);
    at += marker === 0xff ? 1 : hasNoLength ? 2 : 2 + file.readUInt16BE(at + 2);
  }
  return 0;
}

async function decodeJpeg(file: Buffer): Promise<{ width: number; height: number; data: ArrayLike<number> }> {
  const { default: factory } = await import('@jsquash/jpeg/codec/dec/mozjpeg_dec.js');
  // The decoder only warns of a file that is cut short, and would fill the rest with grey.
  const printErr = (warning: string) => {
    throw new Error(warning);
  };
  const image = (await factory({ ...instanceOf('dec/mozjpeg_dec'), printErr })).decode(file, false);
  if (!image) throw new Error('it could not be decoded');
  return image;
}

/** Node's types leave this global out. */
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: object };
};

const compiled = new Map<string, object>();

/** Each picture gets an instance of its own: one that has failed is not sound, and none gives memory back. */
function instanceOf(codec: string) {
  const path = createRequire(import.meta.url).resolve(`@jsquash/jpeg/codec/${codec}.wasm`);
  const module = compiled.get(codec) ?? new WebAssembly.Module(readFileSync(path));
  compiled.set(codec, module);
  return {
    noInitialRun: true,
    instantiateWasm(imports: object, receive: (instance: object) => void) {
      const instance = new WebAssembly.Instance(module, imports);
      receive(instance);
      return instance.exports;
    },
  };
}
