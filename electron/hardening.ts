/** The shell's security rules as plain data and pure functions, testable without Electron. */
import { join, sep } from 'node:path';
import { unescape as unescapeUrl } from 'node:querystring';
import type { WebPreferences } from 'electron';

export const SCHEME = 'interlock';
export const CONSOLE_URL = `${SCHEME}://console/index.html`;

export const WEB_PREFERENCES = {
  sandbox: true,
  contextIsolation: true,
  nodeIntegration: false,
  webviewTag: false,
  spellcheck: false,
} satisfies WebPreferences;

/** Electron grants every permission by default. The console only ever copies text. */
export const isPermitted = (permission: string): boolean => permission === 'clipboard-sanitized-write';

/** Node reports every custom scheme's origin as "null", so the scheme and host are compared as text. */
export const isConsoleUrl = (url: string): boolean => url.startsWith(`${SCHEME}://console/`);

/** The file that a URL names, if it lies inside the console's bundle. `URL` resolves `../`, but not `..%2f`. */
export function fileInBundle(folder: string, url: string): string | undefined {
  const path = isConsoleUrl(url) ? join(folder, unescapeUrl(new URL(url).pathname)) : '';
  return path.startsWith(folder + sep) ? path : undefined;
}
