import { expect, onTestFinished, test } from 'vitest';
import { runDemo } from '../../agent/demo.ts';
import { ContactGuard } from '../../servers/control/contact.ts';
import { openRig } from './rig.ts';

async function rigged(settings?) {
  const rig = await openRig(settings);
  onTestFinished(rig.close);
  return rig;
}

test('the demo succeeds after a stop in each of its steps', async () => {
  const { cell, station, command, connectBoth } = await rigged();
  const { arm, camera } = await connectBoth();
  const seen = (await camera.listTools()).tools;
  const client = {
    listTools: async () => ({ tools: [...seen, ...(await arm.listTools()).tools] }),
    callTool: (request) => (seen.some(({ name }) => name === request.name) ? camera : arm).callTool(request),
  };
  // The arm is stopped halfway through the step that counts `left` down to 0, by the simulation's own clock.
  let [left, halfway] = [0, Number.POSITIVE_INFINITY];
  const { driver, simulation } = cell;
  const { onmeasure } = driver;
  driver.onmeasure = () => {
    onmeasure();
    if (simulation.engine.data.time < halfway) return;
    halfway = Number.POSITIVE_INFINITY;
    station.stop('the test');
  };
  for (const method of ['follow', 'grip']) {
    const perform = driver[method].bind(driver);
    driver[method] = (what, ...more) => {
      const { duration } = cell.running.plan.steps.find((step) => step === what || step.trajectory === what);
      if (--left === 0) halfway = simulation.engine.data.time + duration / 2;
      return perform(what, ...more);
    };
  }
  const demo = async (stopAt) => {
    left = stopAt;
    command('prepareDemo');
    return runDemo(client, () => {}).catch(({ message }) => message);
  };

  let step = 1;
  for (; ; step++) {
    const said = await demo(step);
    if (left > 0) {
      expect(said).toBe('The red cup is in the tray.');
      break;
    }
    expect(said, `step ${step}`).toMatch(/stopped/i);
    expect(said).not.toMatch(/_|tell the user/);
    expect(() => command('prepareDemo')).toThrow('stopped');
    await expect.poll(() => cell.driver.measure().moving).toBe(false);
    station.reset('the test');
    await expect.poll(() => cell.running).toBeUndefined();
    expect(await demo(0), `after a stop in step ${step}`).toBe('The red cup is in the tray.');
  }
  expect(step).toBeGreaterThan(9);
});

test('an arm that presses on the table may be jogged away', async () => {
  const { cell, station, command, goTo } = await rigged({ sim: { time_scale: 20 } });
  expect(await goTo([0.45, 0, 0.03])).toMatchObject({ status: 'succeeded' });
  command('nudgeArm', { joint: 1, by: 0.09 });
  await expect
    .poll(() => cell.driver.measure(), { timeout: 5000 })
    .toSatisfy(({ force, moving }) => force > 200 && !moving);
  const { digest } = await command('planRecovery', { recovery: { kind: 'shift', axis: 'z', millimetres: 10 } });
  const task = cell.execute(digest);
  await expect.poll(() => task.status).not.toBe('running');
  expect(station.latch.stop).toBeNull();
  expect(cell.driver.measure().force).toBeLessThan(15);
});

test('a jog that presses harder than at its best is stopped', () => {
  const guard = new ContactGuard({ max_contact_force: 100, max_tracking_error: 2 }, { force: 568, trackingError: 0 });
  const meets = (force) => guard.dangerIn({ force, trackingError: 0 });
  expect([570, 300, 400].map(meets)).toEqual([undefined, undefined, 'the arm met a force of 400 N']);
});

test('high speed ends at the operator’s word, and with its client', async () => {
  const { cell, command, happened, connectArm } = await rigged();
  cell.execute(cell.previewMode('high', {}));
  command('endHighSpeed');
  expect(happened.at(-1)).toEqual({ event: 'speed_mode', by: 'tester', detail: 'normal' });
  const client = await connectArm({ elicitation: {} });
  client.fallbackRequestHandler = async () => ({ action: 'accept', content: { confirm: true } });
  expect(await client.call('set_speed_mode', { mode: 'high' })).toMatchObject({ state: { speed_mode: 'high' } });
  await client.close();
  await expect.poll(() => cell.speedMode).toBe('normal');
});
