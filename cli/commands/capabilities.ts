import { count } from '../../proxy/assurance/page.ts';
import { gainsSince, readSnapshot, snapshotOf } from '../../proxy/assurance/snapshot.ts';
import { factsOf, labelOf } from '../../proxy/assurance/tools.ts';
import { ExitCode, say, sayJson, warn } from '../output.ts';
import { writeJson } from './publish.ts';
import { type SurveyOptions, survey } from './survey.ts';

interface Options extends SurveyOptions {
  snapshot?: string;
  check?: string;
  json?: boolean;
}

export async function capabilities(options: Options): Promise<void> {
  const before = options.check ? readSnapshot(options.check) : undefined;
  const { offerings, checks, conceal } = await survey(options);
  const tools = conceal(factsOf(offerings, checks));
  const now = snapshotOf(tools);
  const gains = before && gainsSince(before, tools);
  const failed = offerings.filter(({ problem }) => problem);
  for (const { name, problem } of failed) warn(conceal(`${name} could not be listed: ${problem}`));
  process.exitCode = gains?.length ? ExitCode.found : failed.length ? ExitCode.failed : 0;
  if (options.snapshot && process.exitCode) warn(`${options.snapshot} was not written.`);
  else if (options.snapshot) writeJson(options.snapshot, now);

  if (options.json) return sayJson({ ...now, gains });
  const row = (classes: string[], tool: string) =>
    say(`${classes.join(' ').padEnd(28)}  ${tool.replaceAll('\n', ' ')}`);
  if (!gains) for (const tool of now.tools) row(tool.classes, labelOf(tool));
  for (const gain of gains ?? []) row(gain.gained, `gained by ${labelOf(gain)}${gain.isNew ? ', a new tool' : ''}`);
  if (gains) say(`${gains.length} of ${count(tools.length, 'tool')} gained a dangerous class.`);
}
