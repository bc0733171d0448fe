/** What the config and scene files have in common, as people type it. */
import { z } from 'zod';

export const MAX_METRES = 20;
export const MAX_KILOGRAMS = 10_000;
/** The slowest that the tool may be asked to go, in m/s. */
export const MIN_SPEED = 0.005;

export const number = z.preprocess(
  (value) => (typeof value === 'string' && value.trim() ? Number(value) : value),
  z.number(),
);
export const positive = number.pipe(z.number().positive());
export const within = (least: number, most: number) => number.pipe(z.number().min(least).max(most));
export const flag = z.union([z.boolean(), z.stringbool()]);

export const metres = number.refine((value) => Math.abs(value) <= MAX_METRES, 'is in metres, not millimetres');
export const extent = metres.pipe(z.number().positive());
export const kilograms = within(0, MAX_KILOGRAMS);
export const angles = z.tuple([number, number, number]);
export const triple = z.tuple([metres, metres, metres]);
export const size = z.tuple([extent, extent, extent]);

/** A section that may be absent, or a heading with nothing under it. */
export const section = <Schema extends z.ZodType>(schema: Schema, empty: object = {}) =>
  z.preprocess((value) => value ?? empty, schema).prefault(empty);

export const region = z
  .strictObject({ min: triple, max: triple, yaw: number.optional() })
  .refine(
    ({ min, max }) => min.every((low, axis) => low < (max[axis] as number)),
    'min must be below max on each axis',
  );

export const zone = region.safeExtend({ name: z.string().default('unnamed') });

/** A shape, placed by its centre. */
export const solid = z
  .strictObject({
    box: size.optional(),
    /** Radius and length, along z. */
    cylinder: z.tuple([extent, extent]).optional(),
    sphere: extent.optional(),
    mesh: z.string().optional(),
    scale: positive.default(1),
    position: triple.default([0, 0, 0]),
    rpy: angles.default([0, 0, 0]),
  })
  .refine(({ box, cylinder, sphere, mesh }) => [box, cylinder, sphere, mesh].filter(Boolean).length === 1, {
    error: 'give exactly one of box, cylinder, sphere and mesh',
  });

export type Solid = z.output<typeof solid>;
