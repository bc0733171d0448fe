import './assurance.css';
import { CircleCheck, CircleX, Download, History, Info, TriangleAlert } from 'lucide-react';
import { create } from 'zustand';
import { ASSURANCES, type AssuranceResults, type Assurance as Check } from '../../proxy/contract/assurance.ts';
import type { ConsoleState } from '../../proxy/contract/operator.ts';
import { messageOf } from '../../proxy/contract/rpc.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { ask } from '../host/connection.ts';
import { useConnected, useHost } from '../host/stores.ts';
import { download } from '../ui/download.ts';
import { Note } from '../ui/Note.tsx';
import { sentence, shortTime } from '../ui/words.ts';
import { Tables } from './Tables.tsx';

const PURPOSES: Record<Check, string> = {
  scan: "Inspects each server's definitions. It calls no tool.",
  prove: 'Attacks the policy. Nothing reaches a real tool or arm.',
  report: 'States what is in force, and sums up the log.',
};
const ICONS = { good: CircleCheck, plain: Info, warn: TriangleAlert, bad: CircleX };

type Outcome = AssuranceResults['assure'] | { problem: string };
type Run = 'running' | (Outcome & { at: number; config: string });

/** Outlives the tab, so that a long run can be left to itself. */
const useRuns = create<Partial<Record<Check, Run>>>(() => ({}));

/** Differs once the config in force, or its file, does. */
const stampOf = (state?: ConsoleState) => {
  const { digest, edit } = state?.config ?? {};
  return JSON.stringify([digest, edit && [edit.digest, edit.problem]]);
};

async function start(check: Check): Promise<void> {
  const config = stampOf(useHost.getState().state);
  useRuns.setState({ [check]: 'running' });
  const outcome = await ask('assure', { check }).catch((error) => ({ problem: messageOf(error) }));
  useRuns.setState({ [check]: { ...outcome, config, at: Date.now() } });
}

export function Assurance() {
  const edited = useHost(({ state }) => state?.config.edit !== undefined);
  return (
    <div className="pane assurance">
      {edited && (
        <Note tone="waiting">The config has an edit that is not in force. Accept or undo it to scan or prove.</Note>
      )}
      {ASSURANCES.map((check) => (
        <Section key={check} check={check} blocked={edited && check !== 'report'} />
      ))}
    </div>
  );
}

function Section({ check, blocked }: { check: Check; blocked: boolean }) {
  const run = useRuns((runs) => runs[check]);
  const connected = useConnected();
  const config = useHost(({ state }) => stampOf(state));
  const result = run === 'running' ? undefined : run;
  const isOld = result?.config !== config;
  return (
    <section aria-label={sentence(check)}>
      <header className="row">
        <h2>{sentence(check)}</h2>
        <p className="grow muted">{PURPOSES[check]}</p>
        {run === 'running' && <progress aria-label="Running" />}
        <button type="button" disabled={!connected || blocked || run === 'running'} onClick={() => start(check)}>
          Run {check}
        </button>
      </header>
      {result && 'problem' in result && !isOld && <Note tone="fault">Could not run: {visible(result.problem)}</Note>}
      {result && 'page' in result && <Result {...result} check={check} isOld={isOld} />}
    </section>
  );
}

type ResultProps = AssuranceResults['assure'] & { check: Check; at: number; isOld: boolean };

function Result({ page, html, check, at, isOld }: ResultProps) {
  const { text, tone } = page.verdict;
  const Icon = isOld ? History : ICONS[tone];
  return (
    <>
      <div className={`verdict ${isOld ? 'old' : tone}`}>
        <Icon />
        <p className="grow" role="status">
          {isOld && <strong className="waiting">Old: the config has changed since. Run it again.</strong>}
          <span>{visible(text)}</span>
          <small className="muted">{shortTime(at)}</small>
        </p>
        <button type="button" className="quiet" onClick={() => download(`interlock-${check}.html`, [html])}>
          <Download />
          Save as HTML
        </button>
      </div>
      <Tables page={page} />
    </>
  );
}
