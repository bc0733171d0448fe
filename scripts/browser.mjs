import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The shell comes first: it draws the same pages, without the cost of a browser's own window. */
const NAMES = ['chromium-headless-shell', 'chromium', 'google-chrome'];

/** The browser for the console's tests: CHROMIUM, else a Chromium on the PATH, else Playwright's own. */
export async function browserPath() {
  const { chromium } = await import('@playwright/test');
  const folders = (process.env.PATH ?? '').split(delimiter);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  return [process.env.CHROMIUM ?? '', ...onPath, chromium.executablePath()].find(existsSync);
}
