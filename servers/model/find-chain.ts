/** Which of a URDF's joints are the arm. */
import type { UrdfFile, UrdfJoint } from './urdf-file.ts';

/** Eight are an arm of seven on a lift or a rail. */
const [FEWEST, MOST] = [4, 8];
/** A branch with fewer joints in a row is a finger, a head or a wheel, and not where the arm goes on. */
const ARM_BRANCH = 3;

export interface ArmChain {
  base: string;
  tip: string;
  /** The joints that are driven, from the base out. */
  driven: UrdfJoint[];
  /** Whether `tip` is only the last link, with no frame for a tool. */
  endsBare: boolean;
}

const isDriven = ({ type, mimic }: UrdfJoint) => type !== 'fixed' && !mimic;
const isFinger = ({ name, child }: UrdfJoint) =>
  /finger|gripper|jaw|knuckle|claw/i.test(name) ||
  /finger|jaw|knuckle|thumb|pinky|hand_(index|middle|ring|little)/i.test(child.link);
const fits = (driven: UrdfJoint[]) => driven.length >= FEWEST && driven.length <= MOST;

class Tree {
  private readonly above: Map<string, UrdfJoint>;

  constructor(private readonly file: UrdfFile) {
    this.above = new Map(file.joint.map((joint) => [joint.child.link, joint]));
  }

  /** The joints from the root to a link. */
  pathTo(link: string): UrdfJoint[] {
    const path: UrdfJoint[] = [];
    for (let joint = this.above.get(link); joint && !path.includes(joint); joint = this.above.get(joint.parent.link))
      path.unshift(joint);
    return path;
  }

  between(base: string, tip: string): UrdfJoint[] | undefined {
    const path = this.pathTo(tip);
    const first = path.findIndex(({ parent }) => parent.link === base);
    return first < 0 ? undefined : path.slice(first);
  }

  /** Each row of driven joints that goes on without a fork, apart from short branches and fingers. */
  rows(base?: string): UrdfJoint[][] {
    const paths = this.file.joint
      .filter((joint) => isDriven(joint) && !isFinger(joint))
      .map(({ child }) => (base ? (this.between(base, child.link) ?? []) : this.pathTo(child.link)).filter(isDriven))
      .filter((path) => path.length && !path.some(isFinger));
    const after = (joint: UrdfJoint | undefined, depth: number) => [
      ...new Set(paths.filter((path) => path[depth - 1] === joint).flatMap((path) => path[depth] ?? [])),
    ];
    const isLong = (joint: UrdfJoint, depth: number) =>
      paths.some((path) => path[depth] === joint && path.length >= depth + ARM_BRANCH);
    const rowsFrom = (row: UrdfJoint[], depth: number): UrdfJoint[][] => {
      const next = after(row.at(-1), depth);
      const onward = next.length > 1 ? next.filter((joint) => isLong(joint, depth)) : next;
      if (onward.length === 1) return rowsFrom([...row, ...onward], depth + 1);
      return [row, ...onward.flatMap((joint) => rowsFrom([joint], depth + 1))];
    };
    // A hand may bend its fingers together with a joint of its own.
    return rowsFrom([], 0)
      .map((row) => row.filter(({ name }, i) => i < MOST - 1 || !/hand/i.test(name)))
      .filter((row) => row.length);
  }

  /** Of the links that stand still before a joint: `base_link`, or else the first with a shape. */
  baseOf(first: UrdfJoint): string {
    const path = this.pathTo(first.child.link);
    const still = path
      .slice(path.slice(0, -1).findLastIndex(({ type }) => type !== 'fixed') + 1)
      .map(({ parent }) => parent.link);
    const hasShape = (name: string) =>
      this.file.link.some((link) => link.name === name && link.collision.length + link.visual.length > 0);
    return still.find((name) => name === 'base_link') ?? still.find(hasShape) ?? first.parent.link;
  }
}

/** `suggested` are an SRDF's chains. One of them settles a choice, if it alone is an arm. */
export function findChain(
  file: UrdfFile,
  given: { base?: string; tip?: string },
  suggested: { base: string; tip: string }[] = [],
): ArmChain {
  const tree = new Tree(file);
  const named = (base: string, tip: string, endsBare = false) => {
    const driven = tree.between(base, tip)?.filter(isDriven);
    return driven && { base, tip, driven, endsBare };
  };
  const usual = named(given.base ?? 'base_link', given.tip ?? 'tool0');
  if (usual && fits(usual.driven)) return usual;
  const names = file.link.map(({ name }) => name).join(', ');
  const choose = `cell.base_link and cell.tip_link to two of: ${names}.`;

  const rows = tree.rows(given.base);
  const candidates = rows.flatMap((row) => {
    const last = (row.at(-1) as UrdfJoint).child.link;
    const base = given.base ?? tree.baseOf(row[0] as UrdfJoint);
    const isOnLast = (link: string) => link === last || tree.between(last, link)?.every(({ type }) => type === 'fixed');
    const frame = file.link.find(({ name }) => /(^|[_/])tool0$/.test(name) && isOnLast(name))?.name;
    const chain = named(base, given.tip ?? frame ?? last, !given.tip && !frame);
    return chain?.driven.includes(row[0] as UrdfJoint) ? chain : [];
  });
  const fitting = candidates.filter(({ driven }) => fits(driven));
  // Beside a longer row, one of four joints is a neck or a waist.
  const longer = fitting.filter(({ driven }) => driven.length > FEWEST);
  const arms = longer.length ? longer : fitting;
  const [arm, other] = arms;
  if (arm && (!other || given.tip)) return arms.at(-1) as ArmChain;
  const hinted = (given.base || given.tip ? [] : suggested)
    .flatMap(({ base, tip }) => named(base, tip) ?? [])
    .filter(({ driven }) => fits(driven));
  const [hint] = hinted;
  if (hint && hinted.every(({ driven }) => driven.at(-1) === hint.driven.at(-1))) {
    const own = arms.find(({ driven }) => driven.at(-1) === hint.driven.at(-1));
    return own ?? { ...hint, endsBare: hint.tip === hint.driven.at(-1)?.child.link };
  }
  if (other) {
    const choices = arms.map(({ base, tip }) => `${base} and ${tip}`).join('; or ');
    throw new Error(`It has ${arms.length} arms. Set cell.base_link and cell.tip_link to ${choices}.`);
  }
  const [longest = usual] = given.base && given.tip ? [] : candidates.sort((a, b) => b.driven.length - a.driven.length);
  if (!longest)
    throw new Error(`No chain leads from ${given.base ?? 'a base'} to ${given.tip ?? 'a tool'}. Set ${choose}`);
  const { base, tip, driven } = longest;
  const count = `There are ${driven.length} moving joints from ${base} to ${tip}, and an arm needs ${FEWEST} to ${MOST}.`;
  const extra = driven.slice(0, -MOST);
  const leaveOut = `If the arm rides on ${extra.map(({ name }) => name).join(' and ')}, set cell.base_link to ${extra.at(-1)?.child.link}.`;
  throw new Error(extra.length ? `${count} ${leaveOut} Or set ${choose}` : `${count} Set ${choose}`);
}
