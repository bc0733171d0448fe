import './tools.css';
import { CircleCheck, CircleDashed, CircleX, Wrench } from 'lucide-react';
import { memo, useState } from 'react';
import type { ServerView, ToolView } from '../../proxy/contract/tools.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { useHost } from '../host/stores.ts';
import { Chips } from '../ui/Chips.tsx';
import { Empty } from '../ui/Empty.tsx';
import { Note } from '../ui/Note.tsx';
import { useGradually } from '../ui/useGradually.ts';
import { counted } from '../ui/words.ts';
import { Change } from './Change.tsx';
import { History } from './History.tsx';

const HEALTH = {
  running: [CircleCheck, 'Running'],
  idle: [CircleDashed, 'Starts when a client connects'],
  failed: [CircleX, 'Failed'],
} as const;
const ACTIONS = { allow: 'Allowed', gate: 'Gated', deny: 'Denied' };

/** A diff costs far more to draw than a row. */
const CHANGES_A_PAGE = 10;
const SERVERS_AT_ONCE = 3;

const failedFirst = (a: ServerView, b: ServerView) => Number(b.status === 'failed') - Number(a.status === 'failed');

export function Tools() {
  const pins = useHost(({ state }) => state?.pins) ?? [];
  const servers = useGradually((useHost(({ state }) => state?.servers) ?? []).toSorted(failedFirst), SERVERS_AT_ONCE);
  if (servers.length === 0) {
    return (
      <Empty icon={Wrench} title="No servers in this config">
        Add one under <code>servers</code>. Its tools are pinned when a client first connects.
      </Empty>
    );
  }
  return (
    <div className="pane tools">
      <Changes pins={pins} />
      {servers.map((server) => (
        <Server key={server.name} server={server} tools={pins.filter((pin) => pin.server === server.name)} />
      ))}
    </div>
  );
}

const Changes = memo(function Changes({ pins }: { pins: ToolView[] }) {
  const [shown, setShown] = useState(CHANGES_A_PAGE);
  const changes = pins
    .flatMap((pin) => (pin.change ? { pin, change: pin.change } : []))
    .sort((a, b) => Number(a.change.keptBlocked) - Number(b.change.keptBlocked));
  return (
    <>
      {changes.slice(0, shown).map(({ pin, change }) => (
        <Change key={`${pin.server}/${pin.tool}`} pin={pin} change={change} />
      ))}
      {changes.length > shown && (
        <button type="button" onClick={() => setShown(shown + CHANGES_A_PAGE)}>
          Show more of the {counted(changes.length, 'blocked tool')}
        </button>
      )}
    </>
  );
});

function Server({ server: { name, status, problem, stderr }, tools }: { server: ServerView; tools: ToolView[] }) {
  const [Icon, health] = HEALTH[status];
  return (
    <section className="server" aria-label={`Server ${visible(name)}`}>
      <header className="row">
        <h2>{visible(name)}</h2>
        <span className={`status grow ${status === 'failed' ? 'fault' : 'muted'}`}>
          <Icon />
          {health}
        </span>
        <span className="muted">{tools.length ? counted(tools.length, 'tool') : 'No tools pinned yet'}</span>
      </header>
      {problem && <Note tone="fault">{visible(problem)}</Note>}
      {stderr && (
        <details className="stderr" open={status === 'failed'}>
          <summary className="muted">Its stderr</summary>
          <pre className="output">{visible(stderr.trimEnd())}</pre>
        </details>
      )}
      {tools.map((tool) => (
        <Tool key={tool.tool} pin={tool} />
      ))}
    </section>
  );
}

const Tool = memo(function Tool({ pin }: { pin: ToolView }) {
  const { tool, classes, decision, change, fingerprint } = pin;
  const [open, setOpen] = useState(false);
  return (
    <details className="tool" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <code>{visible(tool)}</code>
        <Chips names={classes} />
        <span className={change ? 'waiting' : decision.action === 'allow' ? 'muted' : undefined}>
          {change ? 'Blocked' : ACTIONS[decision.action]}
        </span>
        <code className="muted rule">{visible(decision.ruleId)}</code>
      </summary>
      {open && (
        <dl className="particulars">
          <dt>Policy</dt>
          <dd>
            {ACTIONS[decision.action]}
            {decision.line && ` by line ${decision.line}`}: {visible(decision.reason)}
          </dd>
          <dt>{change ? 'Offered' : 'Pin'}</dt>
          <dd>
            <code>{fingerprint}</code>
          </dd>
          <dt>History</dt>
          <dd>
            <History pin={pin} />
          </dd>
        </dl>
      )}
    </details>
  );
});
