import { setTimeout as delay } from 'node:timers/promises';
import fc from 'fast-check';
import { Line3, MathUtils, Vector3 } from 'three';
import { expect, onTestFinished, test } from 'vitest';
import { positionOf, tcpFrame } from '../../servers/contract/frames.ts';
import { movedTo } from '../../servers/contract/playback.ts';
import { Refusal } from '../../servers/contract/refusal.ts';
import { along } from '../../servers/contract/trajectory.ts';
import { oracleOf } from './oracle.ts';
import { HOME, openRig } from './rig.ts';

const within = (low, high) => fc.integer({ min: 0, max: 1000 }).map((share) => low + ((high - low) * share) / 1000);
const speed = fc.option(within(0.1, 0.3), { nil: undefined });
const goal = fc.oneof(
  fc.record({
    kind: fc.constant('joints'),
    joints: fc.tuple(...HOME.map((angle) => within(angle - 45, angle + 45))),
    speed,
  }),
  fc.record({
    kind: fc.constant('pose'),
    position: fc.tuple(within(0.2, 0.8), within(-0.5, 0.5), within(-0.02, 0.5)),
    speed,
  }),
  fc.record({ kind: fc.constant('grasp'), force: within(10, 120) }),
  fc.constant({ kind: 'release' }),
);
const refusal = (error) => void expect(error).toBeInstanceOf(Refusal);

/** Measured from the points alone, with none of the planner's code. */
function expectWithinLimits(robot, { points, step }) {
  const rates = (rows) => rows.slice(1).map((row, i) => row.map((value, j) => (value - rows[i][j]) / step));
  const atRest = [points[0], ...points, points.at(-1)];
  const tool = atRest.map((joints) => positionOf(tcpFrame(robot, joints)).toArray());
  const longest = (rows) => Math.max(...rows.map((row) => Math.hypot(...row)));
  const largest = (rows) => MathUtils.radToDeg(Math.max(...rows.flat().map(Math.abs)));
  expect(longest(rates(tool))).toBeLessThan(0.25 + 1e-9);
  expect(longest(rates(rates(tool)))).toBeLessThan(1 + 1e-9);
  expect(largest(rates(atRest))).toBeLessThan(60 + 1e-9);
  expect(largest(rates(rates(atRest)))).toBeLessThan(180 + 1e-9);
  expect(
    points.every((joints) => robot.joints.every(({ lower, upper }, j) => joints[j] >= lower && joints[j] <= upper)),
  ).toBe(true);
}

test('every plan keeps its limits, goes straight if asked to, and clears everything by a dense check', async () => {
  const { cell, close } = await openRig({ scene: 'obstacles' });
  onTestFinished(close);
  const { robot } = cell.model;
  const nearest = await oracleOf(cell.model);
  const start = cell.measure();
  let planned = 0;
  await fc.assert(
    fc.asyncProperty(
      goal.filter(({ kind }) => kind === 'joints' || kind === 'pose'),
      async (wanted) => {
        const plan = await cell.stage.plan(start, [wanted]).catch(refusal);
        if (!plan?.steps) return;
        planned++;
        const { trajectory } = plan.steps[0];
        expectWithinLimits(robot, trajectory);
        const line =
          wanted.position && new Line3(positionOf(tcpFrame(robot, start.joints)), new Vector3(...wanted.position));
        let [closest, bow] = [1, 0];
        for (let index = 0; index < trajectory.points.length; index += 1.7) {
          const joints = along(trajectory.points, index);
          const tool = positionOf(tcpFrame(robot, joints));
          if (line) bow = Math.max(bow, line.closestPointToPoint(tool, true, new Vector3()).distanceTo(tool));
          closest = Math.min(closest, nearest(movedTo(robot, start, joints)));
        }
        expect(bow).toBeLessThan(0.001);
        expect(closest).toBeGreaterThan(0.002);
        // The arm by the shoulder is 0.1 m above the table, and is left out of the clearance.
        expect(Math.min(plan.clearance.distance, 0.09)).toBeLessThan(closest + 0.0051);
      },
    ),
    { seed: 4, numRuns: 70 },
  );
  expect(planned).toBeGreaterThan(20);
});

test('whatever is asked, approved, disturbed or stopped, only what was previewed runs, once, from where it was planned', async () => {
  const event = fc.oneof(
    { weight: 5, arbitrary: fc.record({ ask: fc.array(goal, { minLength: 1, maxLength: 2 }) }) },
    { weight: 5, arbitrary: fc.record({ approve: fc.nat(1) }) },
    { weight: 3, arbitrary: fc.record({ wait: fc.boolean() }) },
    fc.record({ nudge: fc.record({ joint: fc.nat(5), by: within(-0.05, 0.05) }) }),
    fc.record({ place: fc.tuple(within(0.4, 0.7), within(0, 0.3), fc.constant(0)) }),
    fc.record({ stop: fc.boolean() }),
    fc.constant({ reset: true }),
  );
  let ran = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(event, { minLength: 25, maxLength: 40 }), async (events) => {
      const { cell, station, command, close } = await openRig();
      const [previews, driven, tasks] = [[], [], []];
      let busy = false;
      for (const method of ['follow', 'grip']) {
        const real = cell.driver[method].bind(cell.driver);
        cell.driver[method] = (...given) => {
          driven.push({
            given: structuredClone(given),
            from: cell.measure().joints,
            task: tasks.length,
            illegal: busy || station.latch.stop,
          });
          busy = true;
          return real(...given).then(() => (busy = false));
        };
      }
      try {
        for (const { ask, approve, wait, nudge, place, stop, reset } of events) {
          const chosen = previews.at(-1 - approve);
          if (ask) {
            const preview = await cell.preview(ask, { stateSeq: cell.freshness.record(cell.measure()) }).catch(refusal);
            if (preview?.plan) previews.push({ ...structuredClone(preview), spent: false });
          } else if (approve !== undefined && chosen) {
            tasks.push(chosen);
            const task = await (async () => cell.execute(chosen.digest))().catch(refusal);
            if (task?.id) expect(chosen.spent).toBe(false);
            else tasks.pop();
            chosen.spent = true;
          } else if (wait !== undefined) {
            do await delay(3);
            while (wait && busy);
          } else if (nudge) command('nudgeArm', nudge);
          else if (place) command('placeObject', { name: 'red cup', position: place });
          else if (reset) station.reset('tester');
          else if (stop) {
            station.stop('tester');
            for (const preview of previews) preview.spent = true;
          }
        }
      } finally {
        close();
      }
      expect(driven.filter(({ illegal }) => illegal)).toEqual([]);
      for (const [index, { plan }] of tasks.entries()) {
        for (const [i, { given, from }] of driven.filter(({ task }) => task === index + 1).entries()) {
          const { kind, trajectory, force } = plan.steps[i];
          ran++;
          expect(given).toEqual(kind === 'move' ? [trajectory, plan.steps[i].touch?.force] : [plan.steps[i]]);
          if (kind === 'grip') expect(force).toBeLessThanOrEqual(100);
          else expectWithinLimits(cell.model.robot, trajectory);
          const planned = (plan.steps[i - 1]?.end ?? plan.start).joints;
          expect(Math.max(...from.map((angle, j) => Math.abs(angle - planned[j])))).toBeLessThan(
            MathUtils.degToRad(0.51),
          );
        }
      }
    }),
    { seed: 9, numRuns: 12, endOnFailure: true },
  );
  expect(ran).toBeGreaterThan(8);
});
