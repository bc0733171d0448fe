import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { accessible, button, openConsole, openTab, press, see } from '../support/console.ts';
import { Lab } from '../support/lab.ts';

const CONFIG = `# The lab's cell.
servers:
  arm: {builtin: arm}   # ours
cell:
  sim: { time_scale: 100 }
`;

test("an operator calibrates the simulation's camera, and accepts the edit", async () => {
  const lab = new Lab(CONFIG);
  const page = await openConsole(lab, { reducedMotion: 'reduce' });
  const tab = await openTab(page, 'Cameras');
  await button(tab, 'Calibrate').click();
  await see(button(tab, 'Print marker')).toBeVisible();

  await page.emulateMedia({ media: 'print' });
  await see(tab).toBeHidden();
  const { width } = await page.locator('.marker-sheet svg').boundingBox();
  expect((width / 96) * 25.4).toBeCloseTo(192.5, 1);
  await page.emulateMedia({ media: 'screen' });

  await button(tab, 'Plan moves').click();
  await see(tab.getByText('Nothing is sensed.')).toBeVisible();
  expect(lab.records().filter(({ event }) => event === 'recovery')).toEqual([]);
  await press(button(tab, 'Move'));
  await see(tab.getByText('Error on held-out pictures')).toBeVisible({ timeout: 60_000 });
  await accessible(page);
  expect(readFileSync(lab.config, 'utf8')).toBe(CONFIG);

  await button(tab, 'Write to config').click();
  await see(page.locator('.diff .added').filter({ hasText: 'position' })).toBeVisible();
  const text = readFileSync(lab.config, 'utf8');
  expect(text.startsWith(CONFIG)).toBe(true);
  const { position } = parse(text).cell.camera.pose;
  expect(Math.hypot(...[1.25, 0, 0.75].map((metres, axis) => metres - position[axis]))).toBeLessThan(0.003);
  await press(button(page, 'Accept'));
  await expect
    .poll(() =>
      lab.records().flatMap(({ event }) => (/^(recovery|motion|calibration|policy)/.test(event) ? event : [])),
    )
    .toEqual(['recovery', 'motion_succeeded', 'calibration_solved', 'calibration_saved', 'policy_loaded']);
});
