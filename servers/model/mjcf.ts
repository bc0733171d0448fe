/** The cell as a MuJoCo model. Bodies are named by index, so no user's text reaches the XML. */

import type { Body, CellModel, Joint, Link, Pose, Region, Robot, Shape, Vec3 } from '../contract/model.ts';
import { levelLinks } from './robot.ts';
import { type Placed, regionBody } from './solids.ts';

export const TIMESTEP = 0.002;
export const ARM_SERVO = { kp: 20_000, kv: 400 };
const FINGER_SERVO = { kp: 20_000, kv: 100 };
const WALL_THICKNESS = 2;
/** Whatever leaves the table lands this far below it, and does not fall for ever. */
const FLOOR_DEPTH = 0.75;
/** Per kilogram: enough to end a toppled cup's rolling, and too little to slow its fall. */
const OBJECT_DAMPING = 0.005;
const UNTOUCHABLE = 'contype="0" conaffinity="0"';
/** A flat mesh has no hull, so each gets a corner this many metres thick. */
const THICKNESS = 0.0001;

const placed = ({ position, quaternion: [x, y, z, w] }: Pose) =>
  `pos="${position.join(' ')}" quat="${w} ${x} ${y} ${z}"`;

function sized(id: string, { geometry }: Shape, meshes: string[]): string {
  switch (geometry.kind) {
    case 'box':
      return `type="box" size="${geometry.size.map((side) => side / 2).join(' ')}"`;
    case 'cylinder':
      return `type="cylinder" size="${geometry.radius} ${geometry.length / 2}"`;
    case 'sphere':
      return `type="sphere" size="${geometry.radius}"`;
    case 'mesh': {
      const [x = 0, y = 0, z = 0] = geometry.vertices;
      const corner = [x + THICKNESS, y, z, x, y + THICKNESS, z, x, y, z + THICKNESS];
      meshes.push(`<mesh name="${id}" vertex="${geometry.vertices.join(' ')} ${corner.join(' ')}" inertia="shell"/>`);
      return `type="mesh" mesh="${id}"`;
    }
    default:
      throw new Error(`A ${geometry.kind} cannot collide.`);
  }
}

const jointXml = (id: string, { kind, axis, drive }: Joint) =>
  `<joint name="${id}" type="${kind === 'revolute' ? 'hinge' : 'slide'}" axis="${axis.join(' ')}" armature="${drive === 'finger' ? 0.5 : 1}"/>`;

/** The servos carry the arm's weight, so its inertia need only be plausible. */
function inertiaXml({ mass = 0 }: Link): string {
  const kilograms = Math.max(mass, 0.001);
  return `<inertial pos="0 0 0" mass="${kilograms}" diaginertia="${`${kilograms / 200} `.repeat(3)}"/>`;
}

/** The workspace's sides and ceiling. It has no floor, since a held object hangs below the tool. */
export function wallsOf(workspace: Region | null): Placed[] {
  if (!workspace) return [];
  const min = workspace.min.map((low) => low - WALL_THICKNESS) as Vec3;
  const max = workspace.max.map((high) => high + WALL_THICKNESS) as Vec3;
  return [
    ...workspace.max.map((high, axis) => ({ min: min.with(axis, high) as Vec3, max })),
    ...workspace.min.slice(0, 2).map((low, axis) => ({ min, max: max.with(axis, low) as Vec3 })),
  ].map((region) => regionBody('workspace', region));
}

/** The robot's joints in the order of their servos: the arm's own, the fingers, and those that mimic. */
export function drivenIn({ links }: Robot): { id: string; joint: Joint }[] {
  const rankOf = ({ drive, mimic }: Joint) => (mimic ? 2 : drive === 'finger' ? 1 : 0);
  return links
    .flatMap(({ joint }, i) => (joint ? [{ id: `link${i}`, joint }] : []))
    .sort((a, b) => rankOf(a.joint) - rankOf(b.joint));
}

export function toMjcf({ robot, fixtures, objects, zones, workspace }: CellModel): string {
  const { links, tcp } = robot;
  const level = levelLinks(robot);
  const meshes: string[] = [];
  const geoms = (id: string, { collisions, mass = 1 }: Body, contacts: string) =>
    collisions
      .map(
        (shape, i) =>
          `<geom name="${id}.${i}" ${sized(`${id}.${i}`, shape, meshes)} ${placed(shape)} mass="${mass / collisions.length}" ${contacts}/>`,
      )
      .join('');
  // The arm's parts touch objects and fixtures. That they keep off each other, and out of zones, is the planner's job.
  const linkXml = (parent: number): string =>
    links
      .map((link, i) => {
        if (link.parent !== parent) return '';
        const joint = link.joint ? jointXml(`link${i}`, link.joint) : '';
        // A part that only swivels may stand in the table, so it feels only objects.
        const contacts = `contype="0" conaffinity="${level.includes(i) ? 2 : 1}"`;
        const point = i === tcp ? `<geom name="point" type="sphere" size="0.001" ${UNTOUCHABLE}/>` : '';
        return `<body ${placed(link.origin)} gravcomp="1">${inertiaXml(link)}${joint}${point}${geoms(`link${i}`, link, contacts)}${linkXml(i)}</body>`;
      })
      .join('');
  const bodies = (prefix: string, all: Placed[], contacts = '', joint = (_body: Body) => '') =>
    all
      .map((body, i) => `<body ${placed(body.pose)}>${joint(body)}${geoms(`${prefix}${i}`, body, contacts)}</body>`)
      .join('');
  const world = [
    `<geom type="plane" size="0 0 1" pos="0 0 ${(fixtures[0]?.pose.position[2] ?? 0) - FLOOR_DEPTH}" conaffinity="2" contype="0"/>`,
    linkXml(-1),
    bodies('fixture', fixtures),
    bodies(
      'object',
      objects,
      'contype="3"',
      ({ mass = 1 }) => `<joint type="free" damping="${mass * OBJECT_DAMPING}"/>`,
    ),
    bodies('zone', zones, UNTOUCHABLE),
    bodies('wall', wallsOf(workspace), UNTOUCHABLE),
  ];

  const driven = drivenIn(robot).map(({ id, joint }) => ({ id, finger: joint.drive === 'finger' }));
  const [left, right] = driven.filter(({ finger }) => finger);
  const servos = driven.map(({ id, finger }) => {
    const { kp, kv } = finger ? FINGER_SERVO : ARM_SERVO;
    return `<position joint="${id}" kp="${kp}" kv="${kv}" ${finger ? 'forcerange="-20 20"' : ''}/>`;
  });
  return `<mujoco>
    <compiler angle="radian"/>
    <option timestep="${TIMESTEP}" integrator="implicitfast" cone="elliptic" impratio="10"/>
    <default><geom condim="4" solref="0.004 1" solimp="0.95 0.99 0.001" friction="1 0.02 0.001"/></default>
    <asset>${meshes.join('')}</asset>
    <worldbody>${world.join('')}</worldbody>
    <equality>${left && right ? `<joint joint1="${left.id}" joint2="${right.id}" solref="0.004 1"/>` : ''}</equality>
    <actuator>${servos.join('')}</actuator>
  </mujoco>`;
}
