/** The mistakes in a config that its schema cannot show. No outside server is started, and no robot reached. */

import { dirname } from 'node:path';
import { knownOfferings, listingsOf } from '../../proxy/assurance/known-tools.ts';
import { wholeDigest } from '../../proxy/config/accepted.ts';
import type { Config, ConfigProblem } from '../../proxy/config/load.ts';
import { cellOf } from '../../proxy/host/config-edit.ts';
import { Checks } from '../../proxy/policy/checks.ts';
import { type NameProblem, nameProblems } from '../../proxy/policy/config-names.ts';
import { cellProvider } from '../../servers/provider.ts';

export async function examine(config: Config, { loadCell }: { loadCell: boolean }) {
  const { settings, path, lineOf } = config;
  const checks = new Checks(config, { roles: cellProvider.roles, ownPaths: [] });
  const [offerings, ofCell] = await Promise.all([
    knownOfferings(checks, cellProvider),
    loadCell && lineOf(['cell']) ? cellProvider.inspect(settings.cell, dirname(path)) : undefined,
  ]);
  const names = nameProblems(checks, listingsOf(offerings));
  // An outside server's pins may be out of date, and only the cell's own tools are known for certain.
  const isCertain = ({ server }: NameProblem) => server !== undefined && settings.servers[server]?.builtin;
  const plain = ({ line, key, message }: ConfigProblem) => ({ line, key, message });
  const problems = [
    ...names.filter(isCertain).map(plain),
    ...(ofCell?.problem ? [located(config, checks.conceal(ofCell.problem))] : []),
  ];
  return {
    digest: wholeDigest({ ...config, sources: cellOf(config) ? ofCell?.sources : [] }),
    problems: problems.sort((a, b) => a.line - b.line),
    warnings: names.filter((one) => !isCertain(one)).map(plain),
  };
}

function located({ lineOf }: Config, problem: string): ConfigProblem {
  const [, key = 'cell', message = problem] = /^(cell\.[^:]+): (.*)$/s.exec(problem) ?? [];
  // A message about one item of a section, such as a joint, starts with its name.
  return { line: lineOf([...key.split('.'), ...message.split(' ', 1)]) ?? 1, key, message };
}
