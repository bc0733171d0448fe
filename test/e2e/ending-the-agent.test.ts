import { expect, test } from 'vitest';
import { CELL, Lab } from '../support/lab.ts';

test('ending the agent stops its move, and the demo does not start while stopped', async () => {
  const operator = await new Lab({ servers: CELL.servers }).operator();
  const demo = operator.send('runDemo');
  await operator.approveNext();
  await expect.poll(() => operator.telemetry?.moving).toBe(true);
  await operator.send('cancelAgent');
  await demo;
  await expect.poll(() => operator.telemetry).toMatchObject({ moving: false, stop: { by: expect.any(String) } });
  await operator.send('runDemo');
  await expect.poll(() => operator.state.agent.message).toMatch(/^The arm is stopped \([^)]*\)\.$/);
});
