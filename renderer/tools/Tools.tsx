import './tools.css';
import { Wrench } from 'lucide-react';
import { memo, useState } from 'react';
import type { ServerView, ToolView } from '../../proxy/contract/tools.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { useHost } from '../host/stores.ts';
import { Chips } from '../ui/Chips.tsx';
import { Empty } from '../ui/Empty.tsx';
import { useGradually } from '../ui/hooks.ts';
import { counted } from '../ui/words.ts';
import { Changes } from './Changes.tsx';
import { Health } from './Health.tsx';
import { History } from './History.tsx';
import { ToolAction } from './ToolAction.tsx';

const ACTIONS = { allow: 'Allowed', gate: 'Gated', deny: 'Denied' };

const ABSENCES: Partial<Record<ToolView['status'], [label: string, meaning: string]>> = {
  removed: [
    'Removed',
    'The server no longer offers it. Its pin is kept, so it is trusted again only if it returns unchanged.',
  ],
  unlisted: [
    'Not offered',
    'The server did not offer it to the last client. It may be removed, or only for other clients.',
  ],
};

const SERVERS_AT_ONCE = 3;

export function Tools() {
  const pins = useHost(({ state }) => state?.pins) ?? [];
  const servers = useHost(({ state }) => state?.servers) ?? [];
  const drawn = useGradually(servers, SERVERS_AT_ONCE);
  if (servers.length === 0) {
    return (
      <Empty icon={Wrench} title="No servers in this config">
        Add one under <code>servers</code>. Its tools are pinned when a client first connects.
      </Empty>
    );
  }
  return (
    <div className="pane tools">
      <Health servers={servers} />
      <Changes pins={pins} />
      {drawn.map((server) => (
        <Server key={server.name} server={server} tools={pins.filter((pin) => pin.server === server.name)} />
      ))}
    </div>
  );
}

function Server({ server: { name, stderr }, tools }: { server: ServerView; tools: ToolView[] }) {
  const removed = tools.filter(({ status }) => status === 'removed').length;
  return (
    <section className="server" aria-label={`Server ${visible(name)}`}>
      <header className="row">
        <h2 className="grow">{visible(name)}</h2>
        <span className="muted">
          {tools.length ? counted(tools.length - removed, 'tool') : 'No tools pinned yet'}
          {removed > 0 && `, ${removed} removed`}
        </span>
      </header>
      {stderr && (
        <details className="stderr">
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
  const { tool, classes, decision, change, fingerprint, status } = pin;
  const [absence, meaning] = ABSENCES[status] ?? [];
  const [open, setOpen] = useState(false);
  return (
    <details className="tool" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <code>{status === 'removed' ? <s>{visible(tool)}</s> : visible(tool)}</code>
        <Chips names={classes} />
        <span className={change ? 'waiting' : absence || decision.action === 'allow' ? 'muted' : undefined}>
          {change ? 'Blocked' : (absence ?? ACTIONS[decision.action])}
        </span>
        <code className="muted rule">{!absence && visible(decision.ruleId)}</code>
      </summary>
      {open && (
        <dl className="particulars">
          {absence && (
            <>
              <dt>{absence}</dt>
              <dd>{meaning}</dd>
            </>
          )}
          <dt>Policy</dt>
          <dd>
            {ACTIONS[decision.action]}
            {decision.line && ` by line ${decision.line}`}: {visible(decision.reason)}
          </dd>
          {!change && !absence && (
            <>
              <dt>Set to</dt>
              <dd>
                <ToolAction pin={pin} />
              </dd>
            </>
          )}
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
