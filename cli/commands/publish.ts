import { existsSync, realpathSync, writeFileSync } from 'node:fs';
import { htmlOf, textOf } from '../../proxy/assurance/page.ts';
import type { Page } from '../../proxy/contract/assurance.ts';
import { say, sayJson, warn } from '../output.ts';

export interface PublishOptions {
  json?: boolean;
  html?: string;
  /** The page as data, for the console. */
  page?: string;
  sign?: string;
  cert?: string;
  sarif?: string;
  snapshot?: string;
}

const placeOf = (path: string) => (existsSync(path) ? realpathSync.native(path) : path);

/** Asked before the work starts. `others` are the command's other files, which no output may replace. */
export function checkOutputs(options: PublishOptions, ...others: (string | undefined)[]): void {
  const { html, sign, cert, sarif, snapshot } = options;
  if ((sign || cert) && !(sign && cert && html)) throw new Error('Signing needs all of --html, --sign and --cert.');
  const taken = [sign, ...others].filter((path) => path !== undefined).map(placeOf);
  for (const path of [html, options.page, cert, sarif, snapshot].filter((path) => path !== undefined).map(placeOf)) {
    if (taken.includes(path)) throw new Error(`${path} is already in use here, and would be overwritten.`);
    taken.push(path);
  }
}

export async function publish(data: object, page: Page, options: PublishOptions): Promise<void> {
  const { json, html, sign, cert } = options;
  if (options.page) writeJson(options.page, page);
  if (json) sayJson(data);
  else say(textOf(page));
  if (html) writeFileSync(html, htmlOf(page));
  if (!html || !sign || !cert) return;
  const { certify } = await import('../../proxy/audit/evidence.ts');
  const { seq } = await certify({ report: html, log: sign, cert });
  warn(`${html} is certified in record ${seq} of ${sign}.`);
}

export const writeJson = (path: string, value: object): void =>
  writeFileSync(path, `${JSON.stringify(value, null, 2)}\n`);
