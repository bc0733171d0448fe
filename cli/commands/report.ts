import { existsSync } from 'node:fs';
import { controlsOf, operatorsControl, STOP_CONTROL } from '../../proxy/assurance/controls.ts';
import { listConfigured } from '../../proxy/assurance/inventory.ts';
import { type Posture, posturePage } from '../../proxy/assurance/pages.ts';
import { operatorsIn, quarantineIn } from '../../proxy/assurance/quarantine.ts';
import { factsOf, labelOf } from '../../proxy/assurance/tools.ts';
import { readAnchors } from '../../proxy/audit/anchors.ts';
import { keyFromSeed } from '../../proxy/audit/keys.ts';
import { logOf } from '../../proxy/audit/owners.ts';
import { acceptedConfig } from '../../proxy/config/accepted.ts';
import { loadConfig, parseConfig } from '../../proxy/config/load.ts';
import { locateConfig, type StatePaths, statePaths } from '../../proxy/config/locate.ts';
import { cellsDiffer } from '../../proxy/host/config-edit.ts';
import { Checks } from '../../proxy/policy/checks.ts';
import { summariseLog } from '../../proxy/timeline/summary.ts';
import { cellProvider } from '../../servers/provider.ts';
import { ExitCode } from '../output.ts';
import type { LogOptions } from './audit.ts';
import { checkOutputs, type PublishOptions, publish } from './publish.ts';
import { cellPosture } from './report-cell.ts';

type Options = LogOptions & PublishOptions & { seed?: string; anchor?: string; approvalTimeout?: number };

const HELD = 'The arm does not move until an operator accepts it, or it is undone.';

/** The config that a host applies, and what to say if its file differs. */
function inForce(path: string, paths: StatePaths) {
  const accepted = (file = parseConfig(path, '', cellProvider.settings)) =>
    acceptedConfig(file, paths, cellProvider.settings);
  let file: ReturnType<typeof loadConfig>;
  try {
    file = loadConfig(path, cellProvider.settings);
  } catch (error) {
    if (!existsSync(paths.accepted)) throw error;
    return { config: accepted(), edit: 'The config file has a mistake. Nothing moves until that is mended.' };
  }
  const config = accepted(file);
  if (config.text === file.text) return { config };
  const held = cellsDiffer(config, file) ? ` ${HELD}` : '';
  return { config, edit: `The config file has an edit that is not in force. A call must pass both versions.${held}` };
}

export async function report(options: Options): Promise<void> {
  const { seed, anchor } = options;
  const path = locateConfig(options.config);
  const paths = statePaths(path);
  const { config, edit } = inForce(path, paths);
  const checks = new Checks(config, { roles: cellProvider.roles, ownPaths: [] });
  const logPath = options.log ?? logOf(paths);
  checkOutputs(options, path, logPath, seed, anchor);
  const trust = { key: seed ? keyFromSeed(seed) : undefined, witnesses: anchor ? readAnchors(anchor) : [] };
  const [offerings, cell] = await Promise.all([listConfigured(checks, cellProvider), cellPosture(config)]);
  const quarantined = await quarantineIn(paths, offerings, checks);
  const operators = await operatorsIn(paths);
  const hasLog = options.log || seed || anchor || existsSync(paths.state) || existsSync(logPath);
  const ofCell = cell.problem && `${cell.problem} So the arm does not move, and its zones and joints are not shown.`;
  const posture: Posture = checks.conceal({
    version: 1,
    config: { path: config.path, digest: config.digest },
    warnings: [edit || [], ofCell || []].flat(),
    controls: [
      ...cell.controls,
      STOP_CONTROL,
      operatorsControl(operators),
      ...controlsOf(config, options.approvalTimeout),
    ],
    layout: cell.layout,
    operators,
    servers: offerings.map(({ name, problem }) => ({ name, problem })),
    tools: factsOf(offerings, checks).map((tool) => ({ ...tool, quarantined: quarantined.has(labelOf(tool)) })),
    log: hasLog ? await summariseLog(logPath, trust) : null,
  });
  await publish(posture, posturePage(posture), options);
  const status = posture.log?.verification.status;
  if (status === 'broken') process.exitCode = ExitCode.found;
  else if (status === 'unverifiable' || offerings.some(({ problem }) => problem)) process.exitCode = ExitCode.failed;
}
