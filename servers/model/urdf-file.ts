/** A URDF's XML as checked data. */
import { z } from 'zod';
import type { Vec3 } from '../contract/model.ts';
import { MAX_KILOGRAMS, metres, number, section, triple } from '../contract/settings/fields.ts';
import { element, many, parseXml } from './xml.ts';

const spaced = z.string().transform((text): unknown => text.trim().split(/\s+/));
const vector = (absent: Vec3) => spaced.pipe(z.tuple([number, number, number])).default(absent);

const orZero = number.default(0);
const origin = section(element({ xyz: spaced.pipe(triple).default([0, 0, 0]), rpy: vector([0, 0, 0]) }));
/** Far from the arm there may be a map's or a building's frame. */
const farOrigin = section(element({ xyz: vector([0, 0, 0]), rpy: vector([0, 0, 0]) }));
/** A huge mass is a common way to pin a base down, and only the simulation reads it. */
const mass = number.transform((value) => Math.min(value, MAX_KILOGRAMS));
const material = element({
  name: z.string().optional(),
  color: element({ rgba: spaced.pipe(z.array(number).min(3)).optional() }).optional(),
});
/** Exporters leave shapes of no size as placeholders. */
const extent = metres.pipe(z.number().nonnegative());
const shape = element({
  origin,
  material: many(material),
  geometry: section(
    element({
      box: z.object({ size: spaced.pipe(z.tuple([extent, extent, extent])) }).optional(),
      cylinder: z.object({ radius: extent, length: extent }).optional(),
      sphere: z.object({ radius: extent }).optional(),
      capsule: z.object({ radius: extent, length: extent }).optional(),
      mesh: z.object({ filename: z.string(), scale: vector([1, 1, 1]) }).optional(),
    }),
  ),
});
const link = z.object({
  name: z.string(),
  visual: many(shape),
  collision: many(shape),
  inertial: element({ mass: z.object({ value: mass }).optional() }).optional(),
});
const joint = z.object({
  name: z.string(),
  type: z.string().toLowerCase(),
  parent: z.object({ link: z.string() }),
  child: z.object({ link: z.string() }),
  origin: farOrigin,
  axis: section(element({ xyz: vector([1, 0, 0]) })),
  limit: section(element({ lower: orZero, upper: orZero, velocity: orZero, effort: orZero })),
  mimic: z.object({ joint: z.string(), multiplier: number.default(1), offset: number.default(0) }).optional(),
});
const file = z.object({
  robot: z.object({
    name: z.string().optional(),
    link: many(link).refine(
      (all) => new Set(all.map(({ name }) => name)).size === all.length,
      'two links have one name',
    ),
    joint: many(joint),
    material: many(material),
  }),
});

export type UrdfFile = z.output<typeof file>['robot'];
export type UrdfJoint = z.output<typeof joint>;
export type UrdfLink = z.output<typeof link>;
export type UrdfShape = z.output<typeof shape>;

export function parseUrdfFile(text: string): UrdfFile {
  const xml = parseXml(text);
  if (xml.mujoco)
    throw new Error(
      "This is MJCF, which Interlock does not load. Give the maker's URDF of the same arm as cell.urdf. The README beside a MuJoCo Menagerie model links to the URDF that it was made from.",
    );
  const parsed = file.safeParse(xml);
  if (!parsed.success) throw new Error(parsed.error.issues.map((issue) => located(issue, xml)).join('\n'));
  return parsed.data.robot;
}

/** Names the link or the joint that a problem is in. */
function located({ path, message }: z.core.$ZodIssue, xml: { robot?: Record<string, unknown> }): string {
  const [, kind, index, ...inside] = path;
  const name = typeof index === 'number' && Object([xml.robot?.[String(kind)]].flat()[index]).name;
  const place = (name ? inside : path).filter((key) => typeof key === 'string').join('.');
  return `${name ? `The ${String(kind)} ${name}, ` : ''}${place}: ${message}`;
}
