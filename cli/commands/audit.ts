import { knownName, logOf } from '../../proxy/audit/owners.ts';
import { logExists, refuseFolder } from '../../proxy/audit/segments.ts';
import { locateConfig, statePaths } from '../../proxy/config/locate.ts';
import type { GlobalOptions } from '../operator.ts';

export interface LogOptions extends GlobalOptions {
  log?: string;
  json?: boolean;
}

export const chosenLog = ({ log, config }: LogOptions): string =>
  log ? knownName(log) : logOf(statePaths(locateConfig(config)));

export function existingLog(options: LogOptions): string {
  const log = chosenLog(options);
  if (!logExists(log)) throw new Error(`There is no log at ${log}.`);
  refuseFolder(log);
  return log;
}
