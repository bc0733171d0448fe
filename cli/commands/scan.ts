import { scanPage } from '../../proxy/assurance/pages.ts';
import { sarifOf } from '../../proxy/assurance/sarif.ts';
import { scanOfferings } from '../../proxy/assurance/scan.ts';
import { ExitCode } from '../output.ts';
import { type PublishOptions, publish, writeJson } from './publish.ts';
import { type SurveyOptions, survey } from './survey.ts';

export async function scan(options: SurveyOptions & PublishOptions): Promise<void> {
  const { offerings, checks, path, conceal } = await survey(options);
  const found = conceal(scanOfferings(offerings, checks));
  if (options.sarif) writeJson(options.sarif, sarifOf(found, path));
  await publish(found, scanPage(found, path ?? found.servers.map(({ name }) => name).join()), options);
  if (!found.passed) process.exitCode = ExitCode.failed;
}
