/** Puts a tool on an arm: its own gripper if it has one, and otherwise ours. */
import { Matrix4, Vector3 } from 'three';
import { at, linkFrames, matrixOf, poseOf, positionOf } from '../contract/frames.ts';
import type { Body, Gripper, Link, Robot, Vec3 } from '../contract/model.ts';
import { rounded } from '../contract/numbers.ts';
import { boundsOf } from './bounds.ts';
import { flangeOf, pointsSideways, subtreeOf } from './flange.ts';
import { outerShell } from './hull.ts';
import { findOwnGripper, type OwnGripper } from './own-gripper.ts';
import { box, cylinder } from './solids.ts';
import type { Arm } from './urdf.ts';

/** After the Robotiq 2F-85. */
const GRIPPER = {
  widths: [0, 0.085],
  stroke: 0.085,
  maxGrip: 0.085,
  minForce: 20,
  maxForce: 235,
  tips: 0.018,
  fixedJaw: false,
};
const GRIPPER_TCP: Vec3 = [0, 0, 0.145];
const DARK = '#24272c';
const STEEL = '#a9aeb5';
/** A maker's frame with such a name is the tool's point, if it lies this many metres from the pads at most. */
const MAKERS_POINT = {
  name: /tcp|grasp|gripper_frame|ee_gripper|end_effector|tool_frame/i,
  within: 0.015,
  marker: 0.04,
};

export interface Tool extends Pick<Body, 'visuals' | 'collisions' | 'mass'> {
  /** Left out, the arm has its own, or ours if it carries nothing. */
  gripper?: boolean;
  tcp?: Vec3;
  /** Whether a real driver may have a gripper, whatever the model shows. */
  driven: boolean;
}

interface Mounted {
  links: Link[];
  /** The link that `tcp` and the tool's shapes are given in. */
  tip: number;
  /** In that link's frame: where the pads meet, and the tool's point unless the config gives one. */
  pad: Matrix4;
  point?: Vector3;
  gripper?: Omit<Gripper, 'pad'>;
  words: string;
}

function mountOwn(arm: Arm, { links, frame, gripper, actuators }: OwnGripper): Mounted {
  const frames = linkFrames(arm, []);
  const inTip = (link: number) =>
    (frames[arm.tip] as Matrix4)
      .clone()
      .invert()
      .multiply(frames[link] as Matrix4);
  const pad = inTip(arm.last).multiply(frame);
  const named = subtreeOf(links, arm.last).filter((link) => MAKERS_POINT.name.test((links[link] as Link).name));
  const points = named.filter((link) => positionOf(inTip(link)).distanceTo(positionOf(pad)) < MAKERS_POINT.within);
  const [point] = points.map((link) => positionOf(inTip(link)));
  // What is only drawn there marks the point. As a solid it would leave no room between the fingers.
  const markers = points
    .map((link) => links[link] as Link)
    .filter(({ name, collisions }) => {
      const size = boundsOf(collisions).getSize(new Vector3()).length();
      const isDrawnOnly = !arm.file.link.find((link) => link.name === name)?.collision.length;
      return isDrawnOnly && size > 0 && size < MAKERS_POINT.marker;
    });
  const left = markers.map(({ name }) => `; the marker drawn on ${name} is left out`).join('');
  const kind = gripper.fixedJaw ? 'one moving jaw' : 'fingers';
  const words = `its own, with ${kind} driven by ${new Intl.ListFormat('en').format(actuators)}, opening to ${Math.round(gripper.stroke * 1000)} mm`;
  return {
    links: links.map((link) => (markers.includes(link) ? { ...link, visuals: [], collisions: [] } : link)),
    tip: arm.tip,
    pad,
    point,
    gripper,
    words: words + left,
  };
}

function mount(arm: Arm, tool: Tool): Mounted {
  const own = tool.gripper !== false && findOwnGripper(arm);
  if (own) return mountOwn(arm, own);
  const hasHand = subtreeOf(arm.links, arm.last).some(
    (link) => arm.links[link]?.collisions.length && (arm.loose.has(link) || /finger|jaw/i.test(arm.links[link].name)),
  );
  const getsOurs = tool.gripper ?? !hasHand;
  // Older URDFs have a tool0 whose x points outward. Whoever has placed something in that frame keeps it.
  const isUnused = getsOurs && !arm.tipIsGiven && !tool.tcp && !tool.collisions.length;
  const end = arm.endsBare ? arm.tip : isUnused && pointsSideways(arm.links, arm.last, arm.tip) ? arm.last : undefined;
  const links = [...arm.links];
  if (end !== undefined)
    links.push({ name: 'flange', parent: end, origin: flangeOf(arm.links, end), visuals: [], collisions: [] });
  const tip = end === undefined ? arm.tip : arm.links.length;
  const pad = matrixOf(at(GRIPPER_TCP));
  if (getsOurs) {
    const gripper: Mounted['gripper'] = { ...GRIPPER, sides: [[links.length + 1], [links.length + 2]] };
    return { links: [...links, ...gripperLinks(tip, links.length)], tip, pad, gripper, words: "Interlock's" };
  }
  const words =
    hasHand && tool.gripper === undefined ? 'a hand of its own, whose fingers Interlock cannot move' : 'none';
  const gripper: Mounted['gripper'] = tool.driven ? { ...GRIPPER, minForce: 1, sides: [[], []] } : undefined;
  return {
    links,
    tip,
    pad: arm.endsBare ? new Matrix4() : pad,
    gripper,
    words: gripper ? `${words} in the model; the driver's is used` : words,
  };
}

export function withTool(arm: Arm, tool: Tool): Robot {
  const { links: mounted, tip, pad, point = positionOf(pad), gripper, words } = mount(arm, tool);
  const { visuals, collisions, mass, tcp = point.toArray() } = tool;
  const frame = pad.clone().setPosition(...tcp);
  const links: Link[] = [
    ...mounted.map((link) => ({
      ...link,
      collisions: link.collisions.map((shape) => ({ ...shape, geometry: outerShell(shape.geometry) })),
    })),
    { name: 'tool', parent: tip, origin: at([0, 0, 0]), visuals, collisions, mass },
    { name: 'tcp', parent: tip, origin: poseOf(frame), visuals: [], collisions: [] },
  ];
  const namesOf = (joints: ({ name: string } | undefined)[]) => joints.flatMap((joint) => joint?.name ?? []).join(', ');
  const mimics = namesOf(links.map(({ joint }) => (joint?.mimic ? joint : undefined)));
  const held = namesOf([...arm.loose].map(([link, joint]) => (links[link]?.joint ? undefined : joint)));
  return {
    links,
    joints: arm.joints,
    tcp: links.length - 1,
    gripper: gripper ? { ...gripper, pad: positionOf(pad).applyMatrix4(frame.clone().invert()).toArray() } : null,
    missing: arm.missing,
    ...(arm.uncheckedPairs && { uncheckedPairs: arm.uncheckedPairs }),
    facts: {
      base: links[0]?.name as string,
      tip: arm.links[tip]?.name ?? `the far end of ${links[links[tip]?.parent ?? 0]?.name}`,
      tcp: `[${tcp.map(rounded).join(', ')}] m from the tip`,
      hand: words,
      ...(mimics && { mimics }),
      ...(held && { held: `at zero, and not driven: ${held}` }),
      ...arm.facts,
    },
  };
}

/** The links whose height no joint changes. */
export function levelLinks(robot: Robot): number[] {
  const frames = linkFrames(robot, []);
  const level = new Set([-1]);
  for (const [index, frame] of frames.entries()) {
    const { parent, joint } = robot.links[index] as Link;
    const swivels =
      joint?.kind === 'revolute' && Math.abs(new Vector3(...joint.axis).transformDirection(frame).z) > 0.99999;
    if (level.has(parent) && (!joint || swivels)) level.add(index);
  }
  return [...level].slice(1);
}

function gripperLinks(tip: number, palmIndex: number): Link[] {
  const palmShapes = [cylinder(0.036, 0.001, 0.05, DARK), box([0.118, 0.044, 0.034], [0, 0, 0.065], DARK)];
  const palm: Link = {
    name: 'gripper',
    parent: tip,
    origin: at([0, 0, 0]),
    visuals: [...palmShapes, cylinder(0.0375, 0.012, 0.018, STEEL), box([0.112, 0.014, 0.006], [0, 0, 0.083], STEEL)],
    collisions: palmShapes,
    mass: 0.8,
  };
  const finger = (name: string, side: number): Link => ({
    name,
    parent: palmIndex,
    origin: at([0, 0, 0]),
    joint: {
      name,
      kind: 'prismatic',
      axis: [side, 0, 0],
      lower: 0,
      upper: GRIPPER.stroke / 2,
      maxSpeed: 0.05,
      drive: 'finger',
      travel: { closed: 0, open: GRIPPER.stroke / 2, widths: GRIPPER.widths },
    },
    visuals: [
      box([0.009, 0.022, 0.078], [side * 0.0075, 0, 0.124], STEEL),
      box([0.003, 0.022, 0.038], [side * 0.0015, 0, 0.144], DARK),
    ],
    collisions: [box([0.012, 0.022, 0.078], [side * 0.006, 0, 0.124], STEEL)],
    mass: 0.06,
  });
  return [palm, finger('left finger', 1), finger('right finger', -1)];
}
