/** The arm's tools. Their descriptions state the limits, so they are made anew for each edit of the settings. */
import { z } from 'zod';
import { Refusal } from '../../contract/refusal.ts';
import type { Owner } from '../../control/offers.ts';
import type { Station } from '../../control/station.ts';
import { type DeviceTool, tool } from '../device.ts';
import { joints, motionsOf, position, rpy } from './motions.ts';

const MAX_STEPS = 32;
const UNITS = { joints: '°', rpy: '°', position: 'm', speed: 'm/s', force: 'N', width: 'm' };
const RETURNS_TASK =
  'The arm must be at rest, and you must have read its state since anything moved. Returns { task_id, state } once it has started; poll get_task_status until it ends.';

const basis = {
  state_seq: z
    .int()
    .optional()
    .describe('The seq of the state that you planned from. The default is the last one that you were given.'),
  frame_id: z
    .string()
    .optional()
    .describe('The frame that you aimed by. The move is refused if the scene has changed since.'),
};

const riskOf = (warnings: string[]) => ({ risk: warnings.length ? ('high' as const) : ('low' as const), warnings });

/** What one client has been given and has asked for. */
export interface Visit {
  owner: Owner;
  /** Its camera server notes here the frame that it was given last. */
  sight: { frameId?: string };
  lastSeq?: number;
  hasOffers?: boolean;
}

/** The cell, with the code that speaks of it. A server answers its greeting and its listing without either. */
export const loaded = async (station: Station) => ({ ...(await import('./state.ts')), cell: await station.cell() });

export async function readState(station: Station, visit: Visit) {
  const { cell, giveState } = await loaded(station);
  const given = giveState(cell);
  visit.lastSeq = given.seq;
  return given;
}

export function armTools(station: Station, visit: Visit): Record<string, DeviceTool> {
  const { settings, alone } = station.options;
  const { owner, sight } = visit;
  const motions = motionsOf(settings);
  const state = () => readState(station, visit);

  const run: DeviceTool['run'] = async (_input, { digest }) => ({
    task_id: (await station.cell()).execute(digest)?.id,
    state: await state(),
  });

  type Step = { tool: keyof typeof motions; arguments: object };

  /** A tool that moves. `stepsOf` and `inputOf` turn its arguments into steps, and back. */
  const moving = (
    description: string,
    shape: z.ZodRawShape,
    stepsOf: (input: object) => Step[],
    inputOf: (steps: Step[]) => object,
  ) =>
    tool({
      description: `${description} ${RETURNS_TASK}`,
      input: z.strictObject({ ...shape, ...basis }),
      async preview({ state_seq: stateSeq = visit.lastSeq, frame_id: frameId, ...input }) {
        const { cell, defaultsOf } = await loaded(station);
        const steps = stepsOf(input);
        const goalOf = (step: Step) => motions[step.tool].goalOf(step.arguments);
        const known = { stateSeq, frameId, seenFrameId: sight.frameId };
        visit.hasOffers = true;
        const { digest, plan } = await cell.preview(steps.map(goalOf), known, owner);
        const filled = plan.steps.map((planned, index) => {
          const step = steps[index] as Step;
          return { ...step, arguments: { ...defaultsOf(cell, goalOf(step), planned), ...step.arguments } };
        });
        const summary = plan.steps.map(({ label }) => label).join('; ');
        const attended = !cell.simulation && !cell.stage.design.settings.unattended;
        return {
          summary,
          ...riskOf(plan.warnings),
          ...(attended && { gate: 'it moves a real arm' }),
          digest,
          arguments: { ...inputOf(filled) },
          units: UNITS,
          payload: plan,
        };
      },
      run,
    });

  const stepKinds = Object.entries(motions).map(([name, { shape }]) =>
    z.strictObject({ tool: z.literal(name), arguments: z.strictObject(shape).prefault({}) }),
  );

  return {
    get_current_pose: tool({
      description:
        "The arm's state: joints in degrees; the tool's position in metres and rpy in degrees, in the frame of base_link; the gripper's width in metres; the outside force on the arm in newtons. Call it before the first move, and after stale_state.",
      input: z.strictObject({}),
      reads: true,
      run: state,
    }),
    ...Object.fromEntries(
      Object.entries(motions).map(([name, { description, shape }]) => [
        name,
        moving(
          description,
          shape,
          (input) => [{ tool: name as Step['tool'], arguments: input }],
          ([step]) => (step as Step).arguments,
        ),
      ]),
    ),
    run_sequence: moving(
      'Runs several moves and grips in order, previewed and approved as one. Each step takes the arguments of its own tool. It ends early, as failed, if a grasp misses, the object is lost or the scene changes.',
      {
        steps: z
          .array(z.discriminatedUnion('tool', stepKinds as [(typeof stepKinds)[number]]))
          .min(1)
          .max(MAX_STEPS),
      },
      (input) => (input as { steps: Step[] }).steps,
      (steps) => ({ steps }),
    ),
    get_task_status: tool({
      description:
        'How a move is going: { status: running | succeeded | failed | stopped, progress from 0 to 1, reason, state }. Its state counts as a fresh reading.',
      input: z.strictObject({ task_id: z.string() }),
      reads: true,
      async run({ task_id }) {
        const task = (await station.cell()).tasks.get(task_id);
        if (!task)
          throw new Refusal('not_found', 'No task has that id.', 'Call get_current_pose to see where the arm is.');
        return {
          status: task.status,
          progress: Math.round(task.progress * 100) / 100,
          reason: task.reason,
          fact: task.fact,
          state: await state(),
        };
      },
    }),
    check_move: tool({
      description:
        'A dry run from where the arm is now; nothing moves and nobody is asked. Give joints, or position with an optional rpy. Returns { feasible, reason, joints, pose }: the target in both forms wherever kinematics can give it, feasible or not.',
      input: z.strictObject({ joints: joints.optional(), position: position.optional(), rpy }),
      reads: true,
      async run({ joints, position, rpy }) {
        const { cell, checkMove } = await loaded(station);
        if (joints && !position && !rpy) return checkMove(cell, { kind: 'joints', joints });
        if (position && !joints) return checkMove(cell, { kind: 'pose', position, rpy });
        throw new Refusal('limit_exceeded', 'Give either joints, or position with an optional rpy.');
      },
    }),
    set_speed_mode: tool({
      description: `In normal mode a move's speed may be up to ${settings.limits.max_speed} m/s, and in high mode up to ${settings.limits.max_high_speed} m/s. A person must confirm high mode, and then each move that uses it. A stop returns to normal. Returns { state }.`,
      input: z.strictObject({ mode: z.enum(['normal', 'high']) }),
      async preview({ mode }) {
        visit.hasOffers = true;
        const warnings =
          mode === 'high' ? [`Moves may then ask for up to ${settings.limits.max_high_speed * 1000} mm/s.`] : [];
        return {
          summary: `Switch to ${mode} speed`,
          ...riskOf(warnings),
          digest: (await station.cell()).previewMode(mode, owner),
          arguments: { mode },
        };
      },
      run,
    }),
    stop: tool({
      description:
        'Halts the arm at once and keeps its grip. It stays stopped until an operator resets it. Returns { state }.',
      input: z.looseObject({}),
      async run(_input, { client }) {
        // A host has stopped the cell, in the caller's name, before it forwards this.
        if (alone) station.stop(client.slice(0, 200));
        return { state: await state().catch(({ message }) => ({ stopped: true, fault: message })) };
      },
    }),
  };
}
