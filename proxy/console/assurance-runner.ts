import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { shippedFile } from '../config/shipped.ts';
import type { assuranceCommands } from '../contract/assurance.ts';
import type { Host } from '../host/host.ts';
import type { CommandHandlers, OperatorConnection } from './operator-connection.ts';

const TIMEOUT_MS = 600_000;
const MAX_OUTPUT = 8_000_000;

/** Resolves with what went wrong, which matters only if it left no page. */
const run = (args: string[], signal: AbortSignal) =>
  new Promise<string>((resolve) => {
    const options = {
      env: { ...process.env, NO_COLOR: '1' },
      signal,
      timeout: TIMEOUT_MS,
      maxBuffer: MAX_OUTPUT,
      windowsHide: true,
    };
    execFile(process.execPath, [shippedFile('#dist/interlock.cjs'), ...args], options, (error, _out, errors) =>
      resolve(errors.replace(/^interlock: /, '').trim() || `It was cut short (${error?.signal ?? error?.code}).`),
    );
  });

export function assuranceHandlers(
  host: Host,
  operator: OperatorConnection,
): CommandHandlers<keyof typeof assuranceCommands> {
  return {
    /** In a process of its own, so that it never holds the host's thread. */
    async assure({ check }) {
      // The others read the file, and would start the servers that only its edit names.
      if (host.edit && check !== 'report')
        throw new Error('The config file has an edit that is not in force. Accept or undo it first.');
      const folder = await mkdtemp(join(host.paths.dir, 'assurance-'));
      const [html, page] = [join(folder, 'page.html'), join(folder, 'page.json')];
      const { audit, approvalTimeout } = host.flags;
      const flags = [
        ...(audit ? ['--log', audit] : []),
        ...(approvalTimeout ? ['--approval-timeout', `${approvalTimeout}`] : []),
      ];
      const args = [check, '--config', host.checks.config.path, '--html', html, '--page', page];
      try {
        const problem = await run(check === 'report' ? [...args, ...flags] : args, operator.signal);
        const read = (path: string) => readFile(path, 'utf8').catch(() => Promise.reject(new Error(problem)));
        return { page: JSON.parse(await read(page)), html: await read(html) };
      } finally {
        await rm(folder, { recursive: true, force: true });
      }
    },
  };
}
