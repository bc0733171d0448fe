import { proofPage } from '../../proxy/assurance/pages.ts';
import { proveConfig } from '../../proxy/assurance/proof/prove.ts';
import { inProcess } from '../../proxy/assurance/proof/venue.ts';
import { locateConfig } from '../../proxy/config/locate.ts';
import { messageOf } from '../../proxy/contract/rpc.ts';
import { builtins } from '../builtins.ts';
import type { GlobalOptions } from '../operator.ts';
import { ExitCode } from '../output.ts';
import { cellUnderProof } from './prove-cell.ts';
import { checkOutputs, type PublishOptions, publish } from './publish.ts';
import { checksOf } from './survey.ts';

export async function prove(options: GlobalOptions & PublishOptions & { live?: boolean }): Promise<void> {
  const checks = checksOf(locateConfig(options.config));
  const { config, conceal } = checks;
  const { live = false } = options;
  checkOutputs(options, config.path);
  if (Object.keys(config.settings.servers).length === 0)
    throw new Error(`${config.path} names no server, so there is nothing to prove.`);
  const openVenue = live ? (await import('./prove-live.ts')).overProcesses : inProcess(builtins);
  const proof = await proveConfig(checks, { live, openVenue, cell: cellUnderProof(config) }).then(conceal, (error) => {
    throw new Error(conceal(messageOf(error)));
  });
  await publish(proof, proofPage(proof), options);
  if (!proof.passed) process.exitCode = proof.totals.leaked ? ExitCode.found : ExitCode.failed;
}
