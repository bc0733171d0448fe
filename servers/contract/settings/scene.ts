/** A scene file, as people write it. */
import { Color } from 'three';
import { z } from 'zod';
import { extent, flag, kilograms, metres, number, section, size, solid, triple, within, zone } from './fields.ts';

const color = z
  .string({ error: 'give a name such as red, or "#d8322b" in quotes' })
  .toLowerCase()
  .refine((text) => /^#([\da-f]{3}){1,2}$/.test(text) || Object.hasOwn(Color.NAMES, text), 'is not a colour')
  .transform((text) => `#${new Color(text).getHexString()}`);

const object = z.strictObject({
  name: z.string(),
  kind: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['cup', 'tray', 'block'])),
  size,
  position: triple,
  yaw: number.default(0),
  color,
  /** Without a mass it is fixed in place. */
  mass: kilograms.pipe(z.number().min(0.0001)).optional(),
  fragile: flag.default(false),
});

const camera = z
  .strictObject({
    position: triple.default([1.25, 0, 0.75]),
    look_at: triple.default([0.47, 0, 0.04]),
    fov: within(5, 140).default(38),
    noise: flag.optional(),
  })
  .refine(({ position, look_at }) => `${position}` !== `${look_at}`, 'look_at must differ from position');

export const sceneFile = z.strictObject({
  version: number.pipe(z.literal(1)).default(1),
  table: z.strictObject({
    center: z.tuple([metres, metres]),
    size: z.tuple([extent, extent]),
    height: metres.default(0),
    yaw: number.optional(),
  }),
  camera: section(camera),
  objects: section(z.array(object).max(50), []).refine(
    (all) => new Set(all.map(({ name }) => name)).size === all.length,
    'two objects have one name',
  ),
  obstacles: section(z.array(solid.safeExtend({ name: z.string(), unlisted: flag.default(false) })).max(100), []),
  zones: section(z.array(zone).max(100), []),
});

export type SceneFile = z.output<typeof sceneFile>;
