import { dirname } from 'node:path';
import { shippedFile } from '../config/shipped.ts';

export const consoleFolder = (): string => dirname(shippedFile('#dist/console/index.html'));

/** Sent with the console's files, in Electron and in a browser alike. */
export const CONSOLE_HEADERS = {
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self' data: blob:; " +
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'no-referrer',
};
