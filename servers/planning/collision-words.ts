/** What a collision is called, and what to try instead. */
import { Refusal } from '../contract/refusal.ts';
import type { Collision, Findings, Swept } from './collision.ts';
import type { PartKind } from './space.ts';

const GO_AROUND = 'move_to finds a way around it. If the target itself is not clear, pick another.';
const UNFOLD = 'Pick another orientation or a target further from the base, or use move_to.';
const ADVICE: Partial<Record<PartKind | NonNullable<Collision['manner']>, string>> = {
  gripping: 'That is in the way of the fingers, and cannot be gripped like this. Move clear of it first.',
  dragging: 'Lift it clear before it goes sideways, and set it down from above, no lower than where it touches.',
  deeper: 'It is already partly inside, and may go no deeper. Take the shortest way out first.',
  arriving: 'Pick a target that is clear of it, or another orientation.',
  pushing: 'Push it less far, or another way.',
  object: `${GO_AROUND} To push it, give its id as touch to move_to_cartesian_pose.`,
  link: UNFOLD,
  finger: UNFOLD,
  table: 'Keep it higher, or pick another orientation. If only the way there is too low, use move_to.',
};

/** A refusal that is due to one thing, which has this name in the scene. */
export class Obstruction extends Refusal {
  constructor(
    readonly obstacle: string,
    fact: string,
    advice?: string,
  ) {
    super('collision', fact, advice);
  }
}

export const inTheWay = (name: string) => new Obstruction(name, `The ${name} is in the way.`);

/** `subject` leads up to the name of the part. */
export function refusalFor(
  { pair: { moving, other }, manner }: Pick<Collision, 'pair' | 'manner'>,
  subject = 'The',
): Refusal {
  if (other.kind === 'wall')
    return new Refusal(
      'limit_exceeded',
      `${subject} ${moving.name} would leave the workspace.`,
      'Pick a target further inside it.',
    );
  const verb = other.kind === 'zone' ? 'enter' : 'hit';
  return new Obstruction(
    other.name,
    `${subject} ${moving.name} would ${verb} the ${other.name}.`,
    ADVICE[manner ?? other.kind] ?? GO_AROUND,
  );
}

export function requireClear(swept: Swept): Findings {
  if ('collision' in swept) throw refusalFor(swept.collision);
  return swept;
}
