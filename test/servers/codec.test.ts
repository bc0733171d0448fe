import sharp from 'sharp';
import { expect, test } from 'vitest';
import { decode, encodeJpeg } from '../../servers/drivers/cameras/codec.ts';

const plain = (width, height) => sharp({ create: { width, height, channels: 3, background: '#505050' } });
const noise = (width, height) =>
  sharp({ create: { width, height, channels: 3, noise: { type: 'gaussian', mean: 128, sigma: 60 } } });

test.each([
  ['a grey JPEG', () => plain(9, 7).toColourspace('b-w').jpeg()],
  ['a progressive JPEG', () => plain(9, 7).jpeg({ progressive: true })],
  ['a PNG with a palette', () => plain(9, 7).png({ palette: true })],
  ['a 16-bit PNG', () => plain(9, 7).toColourspace('rgb16').png()],
])('%s gives its colours', async (_name, make) => {
  const { width, height, rgb } = await decode(await make().toBuffer());
  expect([width, height, ...rgb]).toEqual([9, 7, ...Array(9 * 7 * 3).fill(expect.closeTo(80, -1))]);
});

test.each(['jpeg', 'png'])('a %s that is cut short or too large is refused, and the next is read', async (format) => {
  const file = await noise(64, 48).toFormat(format).toBuffer();
  await expect(decode(file.subarray(0, file.length - 500))).rejects.toThrow('damaged');
  await expect(decode(await plain(4097, 3072).toFormat(format).toBuffer())).rejects.toThrow('pixel limit');
  expect((await decode(file)).width).toBe(64);
});

test('a JPEG shrinks until it fits its bytes', async () => {
  const pixels = { width: 400, height: 300, rgb: await noise(400, 300).raw().toBuffer() };
  const { image, width, height } = await encodeJpeg(pixels, [0, 0, 400, 300], 4096, 20_000);
  expect(image.length).toBeLessThanOrEqual(20_000);
  expect(await sharp(image).metadata()).toMatchObject({ width, height });
  expect(width / height).toBeCloseTo(4 / 3, 1);
});
