import { randomUUID } from 'node:crypto';
import { type StopOutcome, stopAlarm } from '../../common/stop.ts';
import { sendStop, userVia } from '../../proxy/client/stop.ts';
import { everyConfig, findConfig, type StatePaths, statePaths } from '../../proxy/config/locate.ts';
import { readOrigin } from '../../proxy/config/origin.ts';
import type { GlobalOptions } from '../operator.ts';
import { say } from '../output.ts';

const RELEASE = 'Release with Reset in the console, or `interlock reset`.';

/** Stops every config of this user. It reads none of them, so that a broken one is not in the way. */
export async function stop({ config }: GlobalOptions): Promise<void> {
  const id = randomUUID();
  const stopping = new Map<string, Promise<StopOutcome>>();
  const stopEach = (configs: StatePaths[]) => {
    for (const paths of configs)
      if (!stopping.has(paths.dir))
        stopping.set(paths.dir, sendStop(paths, userVia('terminal'), id).then(naming(paths)));
  };
  stopEach(everyConfig());
  // Its state folder may have been deleted.
  stopEach(stateOf(config));

  const outcomes = await Promise.all(stopping.values());
  if (outcomes.length === 0) throw new Error(stopAlarm(['No arm was found, so none was stopped. Name its --config.']));
  const arms = outcomes.filter(({ halted, problems }) => halted && !problems.length).length;
  const problems = outcomes.flatMap(({ problems }) => problems);
  if (arms) say(`Stopped ${arms} ${arms === 1 ? 'arm' : 'arms'}. ${RELEASE}`);
  if (problems.length) throw new Error(stopAlarm(problems));
  if (!arms) say(`No arm answered. The stop is latched, so none can move when it next starts. ${RELEASE}`);
}

/** Says which config each problem belongs to. */
const naming =
  ({ dir }: StatePaths) =>
  ({ halted, problems }: StopOutcome): StopOutcome => {
    const config = problems.length ? readOrigin(dir)?.path : undefined;
    return { halted, problems: config ? problems.map((problem) => `${config}: ${problem}`) : problems };
  };

function stateOf(given: string | undefined): StatePaths[] {
  try {
    const path = findConfig(given);
    return path ? [statePaths(path)] : [];
  } catch {
    return [];
  }
}
