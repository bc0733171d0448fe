import { existsSync } from 'node:fs';
import { type Control, controlsOf } from '../../proxy/assurance/controls.ts';
import { listConfigured } from '../../proxy/assurance/inventory.ts';
import { type Posture, posturePage } from '../../proxy/assurance/pages.ts';
import { quarantineIn } from '../../proxy/assurance/quarantine.ts';
import { factsOf, labelOf } from '../../proxy/assurance/tools.ts';
import { readAnchors } from '../../proxy/audit/anchors.ts';
import { keyFromSeed } from '../../proxy/audit/keys.ts';
import { logOf } from '../../proxy/audit/owners.ts';
import { summariseLog } from '../../proxy/audit/summary.ts';
import type { Config } from '../../proxy/config/load.ts';
import { locateConfig, statePaths } from '../../proxy/config/locate.ts';
import type { CellSettings } from '../../servers/contract/settings/cell.ts';
import { cellProvider } from '../../servers/provider.ts';
import { ExitCode } from '../output.ts';
import type { LogOptions } from './audit.ts';
import { checkOutputs, type PublishOptions, publish } from './publish.ts';
import { checksOf } from './survey.ts';

export async function report(options: LogOptions & PublishOptions & { seed?: string; anchor?: string }): Promise<void> {
  const checks = checksOf(locateConfig(options.config));
  const { config } = checks;
  const { seed, anchor } = options;
  const paths = statePaths(config.path);
  const logPath = options.log ?? logOf(paths);
  checkOutputs(options, config.path, logPath, seed, anchor);
  const trust = { key: seed ? keyFromSeed(seed) : undefined, witnesses: anchor ? readAnchors(anchor) : [] };
  const offerings = await listConfigured(checks, cellProvider);
  const quarantined = await quarantineIn(paths, offerings, checks);
  const hasLog = options.log || seed || anchor || existsSync(paths.state) || existsSync(logPath);
  const posture: Posture = checks.conceal({
    version: 1,
    config: { path: config.path, digest: config.digest },
    controls: [...controlsOf(config), ...cellControls(config)],
    servers: offerings.map(({ name, problem }) => ({ name, problem })),
    tools: factsOf(offerings, checks).map((tool) => ({ ...tool, quarantined: quarantined.has(labelOf(tool)) })),
    log: hasLog ? await summariseLog(logPath, trust) : null,
  });
  await publish(posture, posturePage(posture), options);
  const status = posture.log?.verification.status;
  if (status === 'broken') process.exitCode = ExitCode.found;
  else if (status === 'unverifiable' || offerings.some(({ problem }) => problem)) process.exitCode = ExitCode.failed;
}

function cellControls({ settings }: Config): Control[] {
  if (!Object.values(settings.servers).some(({ builtin }) => builtin === 'arm')) return [];
  const { driver, limits, unattended } = settings.cell as CellSettings;
  const speeds = `${limits.max_speed} m/s (${limits.max_high_speed} in high mode)`;
  const zones = limits.keep_out.map(({ name }) => name).join(', ');
  const age = limits.max_state_age ? `, and under ${limits.max_state_age} s old` : '';
  const attendance = {
    name: 'A person for real motion',
    inForce: !unattended,
    detail: unattended
      ? 'cell.unattended is set, so policy may allow moves that nobody approves.'
      : 'Every move and grip needs approval, whatever policy allows.',
  };
  return [
    { name: 'Arm limits', inForce: true, detail: `${speeds}, ${limits.max_force} N of grip. The driver is ${driver}.` },
    ...(driver === 'sim' ? [] : [attendance]),
    { name: 'Fresh state', inForce: true, detail: `A move needs a reading that is still true${age}.` },
    { name: 'Keep-out zones', inForce: zones !== '', detail: zones || 'None in the config. A scene may have its own.' },
  ];
}
