import './assurance.css';
import { CircleCheck, CircleX, Download } from 'lucide-react';
import { create } from 'zustand';
import { ASSURANCES, type AssuranceResult, type Assurance as Check } from '../../proxy/contract/operator.ts';
import { messageOf } from '../../proxy/contract/rpc.ts';
import { ask } from '../host/connection.ts';
import { useConnected, useHost } from '../host/stores.ts';
import { download } from '../ui/download.ts';
import { LongText } from '../ui/LongText.tsx';
import { Note } from '../ui/Note.tsx';
import { Scroll } from '../ui/Scroll.tsx';
import { sentence, shortTime } from '../ui/words.ts';

const PURPOSES: Record<Check, string> = {
  scan: "Inspects each server's definitions. It calls no tool.",
  prove: 'Tests the policy with attacks and their harmless twins. None reaches a real tool or arm.',
  report: "Lists the controls in force and each tool's decision, and sums up the log.",
};

type Run = 'running' | (AssuranceResult & { at: number });

/** Outlives the tab, so that a long run can be left to itself. */
const useRuns = create<Partial<Record<Check, Run>>>(() => ({}));

async function start(check: Check): Promise<void> {
  useRuns.setState({ [check]: 'running' });
  const result = await ask('assure', { check }).catch((error) => ({ passed: false, text: messageOf(error) }));
  useRuns.setState({ [check]: { ...result, at: Date.now() } });
}

export function Assurance() {
  const edited = useHost(({ state }) => state?.config.edit !== undefined);
  return (
    <div className="pane assurance">
      {edited && <Note tone="waiting">These read the config file, which differs from the policy in force.</Note>}
      {ASSURANCES.map((check) => (
        <Section key={check} check={check} />
      ))}
    </div>
  );
}

function Section({ check }: { check: Check }) {
  const run = useRuns((runs) => runs[check]);
  const connected = useConnected();
  const result = run === 'running' ? undefined : run;
  const html = result?.html;
  return (
    <section aria-label={sentence(check)}>
      <header className="row">
        <h2>{sentence(check)}</h2>
        <p className="grow muted">{PURPOSES[check]}</p>
        {run === 'running' && <progress aria-label="Running" />}
        <button type="button" disabled={!connected || run === 'running'} onClick={() => start(check)}>
          Run {check}
        </button>
      </header>
      {result && (
        <>
          <div className="row">
            <p className={result.passed ? 'status grow' : 'status grow fault'} role="status">
              {result.passed ? <CircleCheck /> : <CircleX />}
              {result.passed ? (check === 'report' ? 'Ready' : 'Passed') : html ? 'Needs attention' : 'Could not run'}
              <span className="muted">{shortTime(result.at)}</span>
            </p>
            {html && (
              <button type="button" className="quiet" onClick={() => download(`interlock-${check}.html`, [html])}>
                <Download />
                Save as HTML
              </button>
            )}
          </div>
          <Scroll className="output" aria-label="What it printed">
            <pre>
              <LongText text={result.text} />
            </pre>
          </Scroll>
        </>
      )}
    </section>
  );
}
