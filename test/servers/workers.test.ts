/** Planning and vision run beside control, so that neither can hold up or take down the arm. */
import { expect, onTestFinished, test } from 'vitest';
import { times } from '../fixtures/robots/parts.ts';
import { HOME, openRig } from './rig.ts';

const ZIGZAG = times(32, (i) => ({ kind: 'pose', position: [0.45, i % 2 ? 0.2 : -0.2, 0.25] }));

async function rig() {
  const opened = await openRig();
  onTestFinished(opened.close);
  return opened;
}

test('a planner that dies costs one refusal', async () => {
  const { cell, station, act } = await rig();
  const planning = cell.plan(ZIGZAG);
  void station.planning.thread.worker.terminate();
  await expect(planning).rejects.toThrow(/^busy: .*planning broke off.*Ask again/);
  expect(await act('move_to_joint_pose', { joints: HOME.with(0, 20) })).toMatchObject({ status: 'succeeded' });
});

test('a vision worker that dies costs one refusal, and no frame', async () => {
  const { cell, station, camera } = await rig();
  const { frame_id } = await camera.call('capture_frame_ref');
  const cloud = cell.frames.cloud(frame_id);
  void station.vision.thread.worker.terminate();
  await expect(cloud).rejects.toThrow(/^busy: .*vision broke off/);
  expect((await cell.frames.cloud(frame_id)).points).toBeGreaterThan(100_000);
  expect((await camera.call('detect_objects', { frame_id })).objects.map(({ label }) => label)).toContain('red cup');
});

test('a plan is cancelled in its worker', async () => {
  const { cell } = await rig();
  const cancelling = new AbortController();
  const planning = cell.dryRun(ZIGZAG, cancelling.signal);
  cancelling.abort();
  await expect(planning).rejects.toMatchObject({ code: 'stale_state' });
});

test('a plan runs only in the version of the scene that it was made in', async () => {
  const { cell, station, withdrawn } = await rig();
  const goals = [{ kind: 'joints', joints: HOME.with(0, 20) }];
  const { digest } = await cell.preview(goals, { stateSeq: cell.freshness.record(cell.measure()) }, {});
  expect(await station.revise(station.options, 'an edit')).toBe(true);
  expect(withdrawn).toEqual([{ digests: [digest], why: 'The scene was edited.' }]);
  expect(() => cell.execute(digest)).toThrow(/^stale_state/);
});
