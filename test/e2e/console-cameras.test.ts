import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { TABLE } from '../servers/unlisted.ts';
import { accessible, button, openConsole, openTab, see } from '../support/console.ts';
import { CELL, Lab } from '../support/lab.ts';

const WALL = { name: 'wall', unlisted: true, box: [0.25, 0.02, 0.25], position: [0.55, -0.08, 0.125] };
const SIDE = {
  name: 'side',
  obstacles: false,
  pose: { position: [0.3, -1.3, 0.4], rpy: [-95, 0, 0] },
  intrinsics: { width: 640, height: 480, fx: 560, fy: 540, cx: 350, cy: 220, distortion: [-0.2, 0.05, 0, 0, 0] },
};

/** How many pixels of the overlay are the outline and the plan, and the share of the outline that lies at an edge in the picture. */
const drawnOn = (view) =>
  view.locator('canvas').evaluate((canvas) => {
    const { width, height } = canvas;
    const pen = new OffscreenCanvas(width, height).getContext('2d');
    pen.drawImage(canvas.previousElementSibling, 0, 0, width, height);
    const [picture, drawn] = [pen, canvas.getContext('2d')].map((one) => one.getImageData(0, 0, width, height).data);
    const counts = { outline: 0, planned: 0, atEdge: 0 };
    for (let at = 0; at < drawn.length; at += 4) {
      if (drawn[at + 3] && drawn[at] > drawn[at + 2]) counts.planned++;
      else if (drawn[at + 3]) {
        counts.outline++;
        const around = [-12, 12, -12 * width, 12 * width].map((by) => picture[at + by]);
        if (Math.max(...around) - Math.min(...around) > 12) counts.atEdge++;
      }
    }
    return { ...counts, atEdge: counts.atEdge / counts.outline };
  });

test('a camera is live beside a card and in its tab, with the arm and the plan on it, and only while it is seen', async () => {
  const lab = new Lab({
    ...CELL,
    approval: { timeout: 120 },
    cell: { ...CELL.cell, scene: 'scene.yaml', camera: [SIDE] },
  });
  lab.write('scene.yaml', JSON.stringify({ ...TABLE, obstacles: [WALL] }));
  const link = { asked: 0, holds: false };
  const page = await openConsole(lab, { reducedMotion: 'reduce', viewport: { width: 1400, height: 900 } }, (page) =>
    page.routeWebSocket(/./, (socket) => {
      const server = socket.connectToServer();
      socket.onMessage((message) => {
        const isLive = message.includes('"live"');
        if (isLive) link.asked++;
        if (!(isLive && link.holds)) server.send(message);
      });
    }),
  );
  const client = await lab.client();
  await client.call('camera__look');
  await client.call('arm__get_current_pose');
  const answer = client.call('arm__move_to', { position: [0.55, -0.3, 0.15] });
  const [card, stage] = [page.getByRole('article'), page.getByRole('region', { name: 'Arm' })];
  await see(button(card, 'Approve')).toBeEnabled();
  await see(card).toContainText(/Sensed \d+ s ago by the camera main. .*obstacles/);
  expect(link.asked).toBe(0);
  const kept = () => [
    lab.records().length,
    readdirSync(lab.paths.dir, { recursive: true }).filter((name) => /frames/.test(name)),
  ];
  const before = kept();
  expect(before[1]).not.toEqual([]);

  await button(stage, 'Watch side live').click();
  await expect.poll(async () => (await drawnOn(stage.locator('.live'))).planned).toBeGreaterThan(300);
  await stage.getByTitle('Enlarge').click();
  await expect.poll(async () => (await drawnOn(stage.locator('.live'))).outline).toBeGreaterThan(1000);
  expect((await drawnOn(stage.locator('.live'))).atEdge).toBeGreaterThan(0.9);
  await see(button(card, 'Approve')).toBeEnabled();
  await accessible(page);

  await button(stage, 'Watch side live').click();
  await see(page.getByText('The agent last saw this')).toBeVisible();
  const tick = async () => see(card.getByRole('timer')).not.toHaveText(await card.getByRole('timer').textContent());
  await tick();
  const { asked } = link;
  await tick();
  expect([link.asked, kept()]).toEqual([asked, before]);

  const main = (await openTab(page, 'Cameras')).getByRole('region', { name: 'Camera main' });
  await see(main.getByText('Live', { exact: true })).toBeVisible();
  await expect.poll(async () => (await drawnOn(main)).planned).toBeGreaterThan(100);
  link.holds = true;
  await see(main.getByText(/Stalled: \d+ s old/)).toBeVisible();
  await button(card, 'Deny').click();
  await answer;
});
