/** Each way to lose the host says what happened and what to do. */
import { execSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { button, openConsole, openTab, see, withoutWebGl } from '../support/console.ts';
import { Lab } from '../support/lab.ts';

const CONFIG = 'servers:\n  arm: { builtin: arm }\n';

test('a frozen host, a mistyped config, a wrong token and an ended console', async () => {
  const lab = new Lab(CONFIG);
  const page = await openConsole(lab, {}, withoutWebGl);
  const [alerts, address] = [page.locator('.banners'), page.url()];
  const status = (words) => see(page.getByText(words, { exact: true })).toBeVisible();

  const host = Number(execSync(`pgrep -f '[h]eadless-host.cjs ${lab.dir}/'`));
  process.kill(host, 'SIGSTOP');
  await status('Not answering').finally(() => process.kill(host, 'SIGCONT'));
  await status('Connected');

  lab.configure(`${CONFIG}mdoe: strict\n`);
  await button(await openTab(page, 'Config'), 'Undo edit').click();
  await see(page.getByText(/kept in .*interlock\.yaml\.undone/)).toBeVisible();
  expect([lab.config, `${lab.config}.undone`].map((path) => readFileSync(path, 'utf8'))).toEqual([
    CONFIG,
    `${CONFIG}mdoe: strict\n`,
  ]);

  lab.configure(`${CONFIG}mdoe: strict\n`);
  await lab.endHost();
  await see(alerts).toContainText(/No host can start.*interlock\.yaml:3: mdoe: unknown key/);
  await button(page, 'Stop').click();
  await see(alerts).toContainText('the next host starts stopped');
  lab.configure(CONFIG);
  await status('Connected');
  await see(alerts).toHaveText(/^Stopped by .*emergency stop\.$/);

  await page.setViewportSize({ width: 320, height: 600 });
  await see(button(page, 'Stop')).toBeInViewport({ ratio: 1 });
  for (const [token, words] of [
    ['', 'address has no token'],
    ['#0123', "token is not this console's"],
  ]) {
    await page.goto('about:blank');
    await page.goto(address.replace(/#.*/, token));
    await see(alerts).toContainText(words);
  }
  await page.goto(address);
  await see(alerts).toContainText('Stopped by');
  page.host.kill();
  await see(alerts).toContainText('The console that served this page has ended');
});
