import { Circle, CircleCheck, CircleX, History } from 'lucide-react';
import type { ChecklistView, CheckResult } from '../../proxy/contract/guide.ts';
import { visible } from '../../proxy/contract/visible.ts';
import type { Check, DriverName } from '../../servers/contract/setup.ts';
import { ask } from '../host/connection.ts';
import { openTab, type Tab } from '../shell/open-tab.ts';
import { AnswerButton } from '../ui/AnswerButton.tsx';
import { shortTime } from '../ui/words.ts';
import { Fault } from './parts.tsx';
import { useAttempt } from './state.ts';

const STILL = 'The arm stops, and stays still after Reset.';

const wordsFor = (isSo101: boolean): Record<Check, [what: string, how: string, where?: Tab]> => ({
  layout: ['The layout is true', "The table's height, every obstacle, and zones where people stand.", 'Layout'],
  own_limits: ['The robot has its own limits', 'Set its safety limits and its payload on the robot itself.'],
  survey: ['The hardware check finds no problem', 'The Hardware step ticks this.'],
  joints: [
    'Each joint turns the same way on screen',
    isSo101 ? 'Press Go limp, and bend each joint by hand.' : 'Move each joint from the pendant.',
    isSo101 ? 'Teach' : undefined,
  ],
  move: [
    'A small move arrives',
    `Clear the cell, and keep a hand on the ${isSo101 ? 'plug' : 'emergency stop'}.`,
    'Teach',
  ],
  stop: ['Stop halts a move', 'Press Stop halfway through a long, slow move.', 'Teach'],
  cable: ['A pulled cable halts a move', `Pull the ${isSo101 ? 'USB' : 'network'} cable during one. ${STILL}`],
  kill: ['Killing Interlock halts a move', `End its process during one. ${STILL}`],
  estop: ['The emergency stop halts a move', `Press it during one. ${STILL}`],
});

function Verdict({ result: { passed, by, at }, isOld }: { result: CheckResult; isOld: boolean }) {
  return (
    <p className={isOld ? 'waiting' : passed ? undefined : 'fault'}>
      {isOld && 'Old: the arm or its driver has changed. '}
      {passed ? 'Passed' : 'Failed'}, {by ? `by ${visible(by)}` : 'seen by Interlock'}, {shortTime(at)}
    </p>
  );
}

export function Checklist({
  list,
  driver,
  onRecorded,
}: {
  list: ChecklistView;
  driver: DriverName;
  onRecorded(): void;
}) {
  const { problem, attempt } = useAttempt();
  const { arm, checks } = list;
  const words = wordsFor(driver === 'feetech');
  const record = (check: string, passed: boolean) =>
    attempt(() => ask('recordCheck', { check, arm, passed })).then(onRecorded);
  return (
    <>
      <p className="muted">
        Each result goes into the log, with your name. Interlock ticks what it sees for itself.{' '}
        {driver !== 'feetech' && 'Afterwards, raise the speed step by step under Limits.'}
      </p>
      <Fault words={problem} />
      <ul className="checklist">
        {checks.map(({ check, result }) => {
          const [what, how, where] = words[check as Check];
          const isOld = result !== undefined && result.arm !== arm;
          const Icon = !result ? Circle : isOld ? History : result.passed ? CircleCheck : CircleX;
          return (
            <li key={check} aria-label={what}>
              <Icon className={!result ? 'muted' : isOld ? 'waiting' : result.passed ? undefined : 'fault'} />
              <div className="grow">
                <strong>{what}</strong>
                <p className="muted">
                  {how}{' '}
                  {where && (
                    <button type="button" className="link" onClick={() => openTab(where)}>
                      Open {where}
                    </button>
                  )}
                </p>
                {result && <Verdict result={result} isOld={isOld} />}
              </div>
              {check !== 'survey' && (
                <>
                  <AnswerButton className="quiet" onPress={() => record(check, false)}>
                    Fail
                  </AnswerButton>
                  <AnswerButton onPress={() => record(check, true)}>Pass</AnswerButton>
                </>
              )}
            </li>
          );
        })}
      </ul>
    </>
  );
}
