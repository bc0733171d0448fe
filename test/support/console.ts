import AxeBuilder from '@axe-core/playwright';
import { expect as baseExpect, chromium } from '@playwright/test';
import { expect } from 'vitest';
import { browserPath } from '../../scripts/browser.mjs';
import { announced } from './lab.ts';

export const see = baseExpect.configure({ timeout: 30_000 });

/** Plain `swiftshader` would draw the whole page that way too, at twice the cost. */
const ARGS = ['--use-angle=swiftshader-webgl', '--enable-unsafe-swiftshader', '--disable-quic'];
/** One browser serves all the tests of a process, and ends with it. */
let launching;

const startConsole = (lab) => lab.start('console', '--browser', '--no-open');

export const consoleAddress = (lab, started = startConsole(lab)) =>
  announced(started, /^Console: (http:\/\/127\.0\.0\.1:\d+\/#\w+)$/);

/** The console in a real browser, with its process as `page.host`. An uncaught error in the page fails the test. */
export async function openConsole(lab, options = {}, prepare?, status = 'Connected') {
  launching ??= browserPath().then((executablePath) => chromium.launch({ executablePath, args: ARGS }));
  const context = await (await launching).newContext({
    viewport: { width: 1100, height: 700 },
    colorScheme: 'dark',
    ...options,
  });
  lab.cleanups.push(() => context.close());
  const page = await context.newPage();
  page.on('pageerror', (error) => expect.soft(error).toBeUndefined());
  await prepare?.(page);
  page.host = startConsole(lab);
  await page.goto(await consoleAddress(lab, page.host));
  await see(page.getByText(status, { exact: true })).toBeVisible();
  return page;
}

export const button = (scope, name) => scope.getByRole('button', { name, exact: true });

export async function openTab(page, name) {
  await page.getByRole('tab', { name }).click();
  return page.getByRole('tabpanel', { name });
}

/** Fails on a serious or critical finding by axe. */
export async function accessible(page) {
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
  const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
  expect.soft(serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
}

/** Presses an armed button until it has gone: it ignores a click that comes just as it is moved. */
export async function press(armed) {
  await armed.scrollIntoViewIfNeeded();
  await see(armed).toBeEnabled();
  await see(async () => {
    if (await armed.isVisible()) await armed.click({ timeout: 5000 });
    await see(armed).toBeHidden({ timeout: 2000 });
  }).toPass({ timeout: 30_000 });
}

/** Drawing in software is slow, so a test that does not look at the view does without. */
export const withoutWebGl = (page) =>
  page.addInitScript(() => {
    HTMLCanvasElement.prototype.getContext = () => null;
  });
