/** The planner's thread. It reads the model's files too, since a mesh comes in pieces too large to share a thread with Stop. */

import { dirname } from 'node:path';
import { transfer } from 'comlink';
import type { Source } from '../../common/sources.ts';
import { serve } from '../../common/worker.ts';
import type { Snapshot } from '../contract/console.ts';
import type { Conditions, Goal, Move } from '../contract/goals.ts';
import type { CellSettings } from '../contract/settings/cell.ts';
import { Engine } from '../model/engine.ts';
import { notingIn } from '../model/files.ts';
import { asset } from '../model/load.ts';
import { type PackedScene, pack, perScene } from '../model/scene.ts';
import { loadModel } from './load.ts';
import { Planner } from './planner.ts';

const OURS = dirname(dirname(asset('robots/arm.urdf')));

interface Loaded {
  packed?: PackedScene;
  problem?: string;
  sources: Source[];
}

const plannerOf = perScene(async (scene) => new Planner(scene, await Engine.load(scene.model)));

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
  async prepare(scene: PackedScene) {
    await plannerOf(scene);
  },
  /** The scene's physics, for a simulation. */
  async compile(scene: PackedScene) {
    const compiled = (await plannerOf(scene)).engine.compiled();
    return transfer(compiled, [compiled.buffer]);
  },
  plan: async (scene: PackedScene, start: Snapshot, goals: Goal[], conditions: Conditions) =>
    (await plannerOf(scene)).plan(start, goals, conditions),
  recheck: async (scene: PackedScene, start: Snapshot, points: number[][]) =>
    (await plannerOf(scene)).recheck(start, points),
  target: async (scene: PackedScene, from: number[], move: Move) => (await plannerOf(scene)).target(from, move),
};

export type PlanningWorker = typeof api;
serve(api);
