/** The arm's tools. Their descriptions state the limits, so they are made anew for each edit of the settings. */
import { z } from 'zod';
import { Refusal } from '../../contract/refusal.ts';
import type { Cell } from '../../control/cell.ts';
import type { Owner } from '../../control/plan-store.ts';
import type { Station } from '../../control/station.ts';
import { type DeviceTool, tool } from '../device.ts';
import { joints, motionsOf, position, rpy, targetOf } from './motions.ts';

const MAX_STEPS = 32;
const UNITS = { joints: '°', rpy: '°', position: 'm', speed: 'm/s', force: 'N', width: 'm', yaw: '°' };
/** Under the 60 s after which many clients give up on a call. */
const MAX_WAIT_SECONDS = 45;
/** Not every client shows the server's instructions, so each motion says this much. */
const RETURNS_TASK = 'Returns a task_id for get_task_status.';

const basis = {
  state_seq: z.int().optional().describe('Default: your last.'),
  frame_id: z.string().optional().describe('Default: your last.'),
};

const dryRun = {
  joints: joints.optional(),
  position: position.optional(),
  rpy,
  route: z.boolean().optional().describe('As move_to would go, and not direct.'),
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

/** Resolves when the task has ended, as a stop also makes it, or the time is up, or the caller has cancelled. */
function untilEnded(cell: Cell, taskId: string, seconds: number, cancelled: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      cell.watchers.delete(check);
      cancelled.removeEventListener('abort', end);
      resolve();
    };
    const check = () => {
      if (cancelled.aborted || cell.tasks.get(taskId)?.status !== 'running') end();
    };
    const timer = setTimeout(end, seconds * 1000);
    cell.watchers.add(check);
    cancelled.addEventListener('abort', end);
    check();
  });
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

  const goalsOf = (steps: Step[]) =>
    steps.map((step, index) => {
      try {
        return motions[step.tool].goalOf(step.arguments);
      } catch (error) {
        throw error instanceof Refusal && steps.length > 1 ? error.inStep(index + 1) : error;
      }
    });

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
        const goals = goalsOf(steps);
        const known = { stateSeq, frameId, seenFrameId: sight.frameId };
        visit.hasOffers = true;
        const { digest, plan } = await cell.preview(goals, known, owner);
        const defaults = defaultsOf(cell, goals, plan);
        const filled = steps.map((step, index) => ({ ...step, arguments: { ...defaults[index], ...step.arguments } }));
        const attended = !cell.simulation && !cell.stage.design.settings.unattended;
        return {
          summary: plan.summary as string,
          ...riskOf(plan.warnings),
          ...(goals.some(({ kind }) => kind === 'touch') && { gate: 'it is meant to touch something' }),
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
    z.strictObject({
      tool: z.literal(name),
      arguments: z
        .strictObject(shape, {
          error: (issue) =>
            issue.code === 'unrecognized_keys'
              ? `${name} takes ${Object.keys(shape).join(', ')}, and not ${issue.keys.join(', ')}.`
              : undefined,
        })
        .prefault({}),
    }),
  );

  const motionNames = Object.keys(motions);
  const stepList = (step: z.ZodType) => ({ steps: z.array(step).min(1).max(MAX_STEPS) });
  const exactStep = z.discriminatedUnion('tool', stepKinds as [(typeof stepKinds)[number]], {
    error: `Give { tool, arguments }, where tool is one of ${motionNames.join(', ')}.`,
  });
  const anyArguments: z.ZodRawShape = Object.assign({}, ...Object.values(motions).map(({ shape }) => shape));
  const flatStep = z.object({ tool: z.enum(motionNames), arguments: z.object(anyArguments).partial().optional() });

  return {
    describe_cell: tool({
      description:
        "The joints' ranges, the gripper's sizes, the limits, named poses, the workspace, keep-out zones and fixed obstacles.",
      input: z.strictObject({}),
      reads: true,
      run: () => loaded(station).then(({ cell, describeCell }) => describeCell(cell)),
    }),
    get_current_pose: tool({
      description:
        "The arm's state: joints, the tool's pose, the gripper and the outside force, in degrees, metres and newtons. Call it before the first motion, and after stale_state.",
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
    run_sequence: {
      ...moving(
        "Runs motions in order, approved as one. A step takes only its own tool's arguments. It fails early if a grasp misses, the object is lost or the scene changes.",
        stepList(exactStep),
        (input) => (input as { steps: Step[] }).steps,
        (steps) => ({ steps }),
      ),
      listed: z.object({ ...stepList(flatStep), ...basis }),
    },
    get_task_status: tool({
      description:
        'How a motion is going: { status: running | succeeded | failed | stopped, progress, reason, state }. Its state counts as a fresh reading.',
      input: z.strictObject({
        task_id: z.string(),
        wait: z
          .number()
          .min(0)
          .optional()
          .describe(`Seconds to wait for its end, at most ${MAX_WAIT_SECONDS}. Use it instead of polling.`),
      }),
      reads: true,
      async run({ task_id, wait }, { signal }) {
        const cell = await station.cell();
        if (wait) await untilEnded(cell, task_id, Math.min(wait, MAX_WAIT_SECONDS), signal);
        // A state that the caller never gets must not count as read.
        signal.throwIfAborted();
        const task = cell.tasks.get(task_id);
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
        'A dry run: nothing moves and nobody is asked. Give joints, position or steps. Returns { feasible, reason, joints, pose }.',
      input: z.strictObject({ ...dryRun, steps: z.array(exactStep).min(1).max(MAX_STEPS).optional() }),
      listed: z.object({ ...dryRun, steps: z.array(z.looseObject({})).optional().describe('As for run_sequence.') }),
      reads: true,
      async run({ steps, route, ...target }) {
        const { cell, checkMove, checkSequence } = await loaded(station);
        if (!steps) return checkMove(cell, { ...targetOf(target), route });
        if (route !== undefined || Object.keys(target).length) throw new Refusal('limit_exceeded', 'Give steps alone.');
        return checkSequence(cell, goalsOf(steps as Step[]));
      },
    }),
    set_speed_mode: tool({
      description: `Speed may be up to ${settings.limits.max_speed} m/s in normal mode, and ${settings.limits.max_high_speed} in high. A person must confirm high mode, and each move that uses it.`,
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
      description: 'Halts the arm at once and keeps its grip. It stays stopped until an operator resets it.',
      input: z.looseObject({}),
      async run(_input, { client }) {
        // A host has stopped the cell, in the caller's name, before it forwards this.
        if (alone) station.stop(client.slice(0, 200));
        return { state: await state().catch(({ message }) => ({ stopped: true, fault: message })) };
      },
    }),
  };
}
