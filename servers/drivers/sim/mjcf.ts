/** The cell as a MuJoCo model. Bodies are named by index, so no user's text reaches the XML. */

import type { Body, CellModel, Joint, Link, Pose, Robot, Shape } from '../../contract/model.ts';
import { thinned } from '../../model/hull.ts';
import { levelLinks } from '../../model/robot.ts';
import type { Placed } from '../../model/solids.ts';
import { Chain } from '../../planning/chain.ts';

export const TIMESTEP = 0.002;
export const ARM_SERVO = { kp: 20_000, kv: 400 };
/** For the gripper as a whole, by its width. */
const GRIPPER_SERVO = { kp: 10_000, kv: 50, mass: 0.25, force: 20 };
/** Whatever leaves the table lands this far below it, and does not fall for ever. */
const FLOOR_DEPTH = 0.75;
/** Per kilogram: enough to end a toppled cup's rolling, and too little to slow its fall. */
const OBJECT_DAMPING = 0.005;
/** The moving links' mass times the square of the reach. */
const MAX_INERTIA = 50;

type Travel = NonNullable<Joint['travel']>;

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
    case 'mesh':
      meshes.push(`<mesh name="${id}" vertex="${thinned(geometry.vertices).join(' ')}" inertia="shell"/>`);
      return `type="mesh" mesh="${id}"`;
    default:
      throw new Error(`A ${geometry.kind} cannot collide.`);
  }
}

/** What one of a gripper's `count` joints takes of a force on the pads, and of a stiffness, a damping or a mass there. */
export function shareOf({ travel }: Joint, count: number): { force: number; inertia: number } {
  const { closed = 0, open = 0, widths = [] } = travel ?? {};
  const leverage = Math.abs(((widths.at(-1) ?? 0) - (widths[0] ?? 0)) / (open - closed));
  return { force: leverage / count, inertia: leverage ** 2 / count };
}

/** The servos carry the arm's weight, so its inertia need only be plausible. */
function inertiaXml({ mass = 0 }: Link, lightening: number): string {
  const kilograms = Math.max(mass * lightening, 0.001);
  return `<inertial pos="0 0 0" mass="${kilograms}" diaginertia="${`${kilograms / 200} `.repeat(3)}"/>`;
}

/** The servos suit an arm like the UR5e, so a heavier or longer one is simulated as lighter than it is. */
function lighteningOf(robot: Robot): number {
  const { carriers, reach } = new Chain(robot);
  const mass = robot.links.reduce((sum, { name, mass = 0 }, i) => sum + (carriers[i] && name !== 'tool' ? mass : 0), 0);
  return Math.min(1, MAX_INERTIA / (mass * reach ** 2));
}

/** The robot's joints in the order of their servos: the arm's own first. */
export function drivenIn({ links }: Robot): { id: string; joint: Joint }[] {
  const rankOf = ({ drive, mimic }: Joint) => (mimic || drive === 'finger' ? 1 : 0);
  return links
    .flatMap(({ joint }, i) => (joint ? [{ id: `link${i}`, joint }] : []))
    .sort((a, b) => rankOf(a.joint) - rankOf(b.joint));
}

export function toMjcf({ robot, fixtures, objects }: CellModel): string {
  const { links } = robot;
  const driven = drivenIn(robot);
  const fingers = driven.filter(({ joint }) => joint.travel);
  const jointXml = (id: string, joint: Joint) => {
    const armature = joint.travel ? GRIPPER_SERVO.mass * shareOf(joint, fingers.length).inertia : 1;
    return `<joint name="${id}" type="${joint.kind === 'revolute' ? 'hinge' : 'slide'}" axis="${joint.axis.join(' ')}" armature="${armature}"/>`;
  };
  const level = levelLinks(robot);
  const lightening = lighteningOf(robot);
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
        const contacts = `contype="0" conaffinity="${level.includes(i) ? 2 : 1}" friction="1"`;
        return `<body ${placed(link.origin)} gravcomp="1">${inertiaXml(link, link.name === 'tool' ? 1 : lightening)}${joint}${geoms(`link${i}`, link, contacts)}${linkXml(i)}</body>`;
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
  ];

  const servos = driven.map(({ id, joint }) => {
    if (!joint.travel) return `<position joint="${id}" kp="${ARM_SERVO.kp}" kv="${ARM_SERVO.kv}"/>`;
    const [{ kp, kv, force }, share] = [GRIPPER_SERVO, shareOf(joint, fingers.length)];
    const most = force * share.force;
    return `<position joint="${id}" kp="${kp * share.inertia}" kv="${kv * share.inertia}" forcerange="${-most} ${most}"/>`;
  });
  // The fingers move as one, whichever of them meets something.
  const ties = fingers.slice(1).map(({ id, joint }) => {
    const [own, first] = [joint.travel, fingers[0]?.joint.travel] as [Travel, Travel];
    const ratio = (own.open - own.closed) / (first.open - first.closed);
    return `<joint joint1="${id}" joint2="${fingers[0]?.id}" polycoef="${own.closed - ratio * first.closed} ${ratio} 0 0 0" solref="0.004 1" solimp="0.99 0.999 0.001"/>`;
  });
  return `<mujoco>
    <compiler angle="radian"/>
    <option timestep="${TIMESTEP}" integrator="implicitfast" cone="elliptic" impratio="10"/>
    <default><geom condim="4" solref="0.004 1" solimp="0.95 0.99 0.001" friction="0.6 0.02 0.001"/></default>
    <asset>${meshes.join('')}</asset>
    <worldbody>${world.join('')}</worldbody>
    <equality>${ties.join('')}</equality>
    <actuator>${servos.join('')}</actuator>
  </mujoco>`;
}
