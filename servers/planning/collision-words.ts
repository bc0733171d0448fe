/** What a collision is called, and what to try instead. */
import { Refusal } from '../contract/refusal.ts';
import type { Collision, Findings, Swept } from './collision.ts';
import type { PartKind } from './space.ts';

const GO_AROUND = 'Rise clear and go around it in several moves, or pick another target.';
const UNFOLD = 'Pick another orientation, or a target further from the base.';
const ADVICE: Partial<Record<PartKind | NonNullable<Collision['manner']>, string>> = {
  gripping: 'That is in the way of the fingers, and cannot be gripped like this. Move clear of it first.',
  dragging: 'Lift it clear before it goes sideways, and set it down from above, no lower than where it touches.',
  deeper: 'It is already partly inside, and may go no deeper. Take the shortest way out first.',
  link: UNFOLD,
  finger: UNFOLD,
  table: 'Keep it higher, or pick another orientation.',
};

export function requireClear(swept: Swept): Findings {
  if (!('collision' in swept)) return swept;
  const { pair, manner } = swept.collision;
  const { moving, other } = pair;
  if (other.kind === 'wall')
    throw new Refusal(
      'limit_exceeded',
      `The ${moving.name} would leave the workspace.`,
      'Pick a target further inside it.',
    );
  const verb = other.kind === 'zone' ? 'enter' : 'hit';
  throw new Refusal(
    'collision',
    `The ${moving.name} would ${verb} the ${other.name}.`,
    ADVICE[manner ?? other.kind] ?? GO_AROUND,
  );
}
