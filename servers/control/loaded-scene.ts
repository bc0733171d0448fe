import { digestOf, type Source, SourceWatch } from '../../common/sources.ts';
import { type Camera, camerasOf } from '../contract/cameras.ts';
import type { Plan, Snapshot } from '../contract/console.ts';
import type { Conditions, Goal, Move } from '../contract/goals.ts';
import type { Shape } from '../contract/model.ts';
import { Refusal } from '../contract/refusal.ts';
import { type PackedScene, type Scene, unpack } from '../model/scene.ts';
import { Chain } from '../planning/chain.ts';
import type { Leg } from '../planning/sensing-planner.ts';
import type { Design } from './options.ts';
import type { Planning } from './workers.ts';

let versions = 0;

/** One version of the scene as control holds it: where it came from, and the way to plan in it. */
export class LoadedScene {
  readonly scene: Scene;
  readonly chain: Chain;
  readonly cameras: Camera[];
  /** The digest of its files. */
  readonly files: string;
  private readonly watch: SourceWatch;

  static async load(planning: Planning, design: Design): Promise<LoadedScene> {
    const { packed, problem, sources } = await planning.ask((them) =>
      them.load(++versions, design.settings, design.configDir),
    );
    if (!packed) throw new Error(problem);
    return new LoadedScene(planning, design, packed, sources);
  }

  private constructor(
    private readonly planning: Planning,
    readonly design: Design,
    readonly packed: PackedScene,
    sources: Source[],
  ) {
    this.scene = unpack(packed);
    this.chain = new Chain(this.scene.model.robot);
    this.cameras = camerasOf(design.settings, this.scene.model);
    this.files = digestOf(sources);
    this.watch = new SourceWatch(sources);
  }

  /** Rejects if the scene's shapes cannot be used. */
  prepare(): Promise<void> {
    return this.planning.ask((them) => them.prepare(this.packed));
  }

  async plan(start: Snapshot, goals: Goal[], conditions: Conditions = {}, signal?: AbortSignal): Promise<Plan> {
    const cancelled = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
    const cancel = () => Atomics.store(cancelled, 0, 1);
    if (signal?.aborted) cancel();
    signal?.addEventListener('abort', cancel);
    return this.planning
      .ask((them) => them.plan(this.packed, start, goals, { ...conditions, cancelled }))
      .finally(() => signal?.removeEventListener('abort', cancel));
  }

  recheck(legs: Leg[], sensed: Shape[] = []): Promise<void> {
    return this.planning.ask((them) => them.recheck(this.packed, legs, sensed));
  }

  target(from: number[], move: Move) {
    return this.planning.ask((them) => them.target(this.packed, from, move));
  }

  /** Whoever adds a zone to a file takes it to hold, and whoever removes one may not be an operator. */
  requireAccepted(): void {
    const [edited] = this.watch.changed();
    if (!edited && (this.design.files ?? this.files) === this.files) return;
    throw new Refusal(
      'collision',
      `Nothing can move, because ${edited?.path ?? "a file of the cell's model"} has an edit that is not in force.`,
      'Ask the user to accept it under Config in the console, or with `interlock config accept`.',
    );
  }
}
