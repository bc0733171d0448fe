/** The planner's thread. It reads the model's files too, since a mesh comes in pieces too large to share a thread with Stop. */

import { dirname } from 'node:path';
import type { Source } from '../../common/sources.ts';
import { serve } from '../../common/worker.ts';
import type { Snapshot } from '../contract/console.ts';
import type { Conditions, Goal, Move } from '../contract/goals.ts';
import type { Shape } from '../contract/model.ts';
import type { CellSettings } from '../contract/settings/cell.ts';
import { notingIn } from '../model/files.ts';
import { asset } from '../model/load.ts';
import { type PackedScene, pack, perScene } from '../model/scene.ts';
import { loadModel } from './load.ts';
import { type Leg, SensingPlanner } from './sensing-planner.ts';

const OURS = dirname(dirname(asset('robots/arm.urdf')));

interface Loaded {
  packed?: PackedScene;
  problem?: string;
  sources: Source[];
}

const plannerOf = perScene((scene) => new SensingPlanner(scene));

const api = {
  /** The scene that the settings describe, or why there is none, and the user's files that were read for it. */
  async load(version: number, settings: CellSettings, configDir: string): Promise<Loaded> {
    const read = new Map<string, Source>();
    const outcome = await notingIn(read, () => loadModel(settings, configDir)).then(
      (model) => ({ packed: pack({ version, model, limits: settings.limits }) }),
      (error: Error) => ({ problem: error.message }),
    );
    return { ...outcome, sources: [...read.values()].filter(({ path }) => !path.startsWith(OURS)) };
  },
  /** Rejects if the scene's shapes cannot be used. */
  prepare: (scene: PackedScene) => void plannerOf(scene),
  plan: (scene: PackedScene, start: Snapshot, goals: Goal[], conditions: Conditions) =>
    plannerOf(scene).plan(start, goals, conditions),
  recheck: (scene: PackedScene, legs: Leg[], sensed: Shape[]) => plannerOf(scene).recheck(legs, sensed),
  target: (scene: PackedScene, from: number[], move: Move) => plannerOf(scene).plain.target(from, move),
};

export type PlanningWorker = typeof api;
serve(api);
