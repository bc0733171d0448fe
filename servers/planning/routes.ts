/** Proposes ways around what is in the way, the most comfortable first. */
import type { Snapshot } from '../contract/console.ts';
import { Refusal } from '../contract/refusal.ts';
import type { CollisionChecker } from './collision.ts';
import { type Curve, curveThrough } from './curve.ts';
import { type Demands, FreeSpace, TIGHT } from './free-space.ts';
import { type Effort, search, seededRandom } from './search.ts';
import { shortened } from './shorten.ts';
import type { Part } from './space.ts';

/** Effort is counted in tries, and not in time, so that a request always gets the same route. */
const ATTEMPTS = [
  { margin: 0.025, resolution: 0.07, caution: 0.3, tries: 200, goals: 1 },
  { margin: 0.012, resolution: 0.02, caution: 0.3, tries: 3000, goals: 2 },
  { margin: TIGHT + 0.002, resolution: 0.01, caution: 0.5, tries: 8000, goals: 8 },
  { margin: TIGHT, resolution: 0, caution: 1, tries: 20_000, goals: 8 },
  { margin: TIGHT, resolution: 0, caution: 1, tries: 100_000, goals: 8 },
];
const MAX_NAMED = 3;

export interface RouteRequest extends Pick<Demands, 'level' | 'allows'>, Pick<Effort, 'retreatFrom' | 'goesOn'> {
  start: Snapshot;
  /** Any of them will do, and the first is preferred. Each is free of collisions. */
  goals: number[][];
  /** Where the arm must go straight first, and come straight from last. */
  departure?: number[];
  arrivals?: Map<number[], number[]>;
  /** How many of the attempts to make. */
  attempts?: number;
}

/** It ends with the refusal to give if none of its curves will do. */
export function* routes(collisions: CollisionChecker, request: RouteRequest): Generator<Curve, Refusal> {
  const { start, departure, arrivals, level, allows, retreatFrom, goesOn } = request;
  const { space, pairs } = collisions;
  const from = departure ?? start.joints;
  const random = seededRandom(1);
  let obstructions = new Map<Part, number>();
  for (const { tries, goals: most, ...demands } of ATTEMPTS.slice(0, request.attempts)) {
    const goals = request.goals.slice(0, most);
    const targets = goals.map((goal) => arrivals?.get(goal) ?? goal);
    const all = [...collisions.pairsIn(start), ...pairs.against(space.point, space.walls)];
    const free = new FreeSpace(collisions, all, [from, ...targets], { ...demands, level, allows });
    let path = free.bridge(from, targets[0] as number[]);
    if (!path) {
      const found = search(free, space.chain.joints, from, targets, { tries, random, retreatFrom, goesOn });
      path = found && shortened(found, free, random);
    }
    if (path) {
      const goal = goals[targets.indexOf(path.at(-1) as number[])] as number[];
      yield curveThrough([start.joints, ...path, goal], (blend) => free.fits(blend));
    }
    if (free.obstructions.size) ({ obstructions } = free);
    if (!goesOn()) break;
  }
  return noRoute(obstructions, Boolean(level));
}

function noRoute(obstructions: Map<Part, number>, isLevel: boolean): Refusal {
  const counts = new Map<string, number>();
  for (const [{ kind, name }, count] of obstructions) {
    const what = kind === 'link' || kind === 'finger' ? 'arm itself' : kind === 'wall' ? "workspace's edge" : name;
    counts.set(what, (counts.get(what) ?? 0) + count);
  }
  const ranked = [...counts].sort((a, b) => b[1] - a[1]).slice(0, MAX_NAMED);
  const names = ranked.filter(([, count]) => count * 10 >= (ranked[0]?.[1] ?? 0)).map(([name]) => `the ${name}`);
  return new Refusal(
    'collision',
    `No route was found${isLevel ? ' that keeps the tool level' : ''}. In the way: ${names.join(', ') || "the joints' limits"}.`,
    `Pick another target${isLevel ? ', or give upright: false if it may tip' : ''}, or ask the user to clear the way.`,
  );
}
