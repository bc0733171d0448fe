import { Check, ChevronRight, CircleX, Ellipsis, Hourglass } from 'lucide-react';
import { useEffect, useRef } from 'react';
import type { AgentCall, AgentRun, AgentTurn } from '../../proxy/contract/agent.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { ask } from '../host/connection.ts';
import { useAnswer } from '../ui/hooks.ts';
import { Note } from '../ui/Note.tsx';
import { Scroll } from '../ui/Scroll.tsx';
import { counted } from '../ui/words.ts';

const NEAR_END_PX = 40;

export function Conversation({ run: { turns, dropped, status, job } }: { run: AgentRun }) {
  const region = useRef<HTMLElement>(null);
  const follows = useRef(true);
  const last = turns.at(-1);
  // It stays at its end as it grows, pictures included, unless the operator has scrolled back.
  useEffect(() => {
    const box = region.current as HTMLElement;
    const observer = new ResizeObserver(() => follows.current && box.scrollTo(0, box.scrollHeight));
    for (const element of [box, ...box.children]) observer.observe(element);
    return () => observer.disconnect();
  }, []);
  const lastTop = useRef(0);
  const onScroll = () => {
    const { scrollTop, scrollHeight, clientHeight } = region.current as HTMLElement;
    const isAtEnd = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
    follows.current = isAtEnd || (follows.current && scrollTop >= lastTop.current);
    lastTop.current = scrollTop;
  };
  const thinking = status === 'running' && job === 'task' && (last?.kind !== 'call' || last.result);
  return (
    <Scroll ref={region} className="conversation" aria-label="Conversation" onScroll={onScroll}>
      <ol>
        {dropped > 0 && <li className="muted">Audit has the calls of {counted(dropped, 'earlier step')}.</li>}
        {turns.map((turn) => (
          <li key={turn.id} className={`turn-${turn.kind}`}>
            <Turn turn={turn} />
          </li>
        ))}
        {thinking && <li className="muted">Waiting for the model…</li>}
      </ol>
    </Scroll>
  );
}

function Turn({ turn }: { turn: AgentTurn }) {
  if (turn.kind === 'call') return <Call {...turn} />;
  return turn.kind === 'failure' ? <Note tone="fault">{visible(turn.text)}</Note> : visible(turn.text);
}

function decisionWords({ decision: { decision, approver } = {}, result }: AgentCall): string | undefined {
  const by = approver ? ` by ${approver}` : '';
  const gate = result ? 'Refused before asking' : 'Waits for you';
  const words = { allow: 'Allowed', deny: 'Refused', gate, approved: `Approved${by}`, denied: `Denied${by}` };
  return decision && (decision === 'denied' && !approver ? 'Not approved' : words[decision]);
}

function Call(call: AgentCall) {
  const { activity, tool, decision, result } = call;
  const waits = !result && decision?.decision === 'gate';
  const Icon = result ? (result.failure ? CircleX : Check) : waits ? Hourglass : Ellipsis;
  const ownReason = decision?.decision === 'denied' && decision.reason;
  return (
    <>
      <details>
        <summary className={waits ? 'waiting' : undefined}>
          <Icon className={result?.failure ? 'fault' : undefined} />
          <span>{visible(activity)}</span>
          <code className="grow muted">{visible(tool)}</code>
          <span className={waits ? undefined : 'muted'}>{visible(decisionWords(call) ?? '')}</span>
          <ChevronRight className="muted" />
        </summary>
        <dl className="particulars">
          <dt>Sent</dt>
          <dd>
            <code>{visible(call.arguments)}</code>
          </dd>
          {decision?.reason && (
            <>
              <dt>Because</dt>
              <dd>{visible(decision.reason)}</dd>
            </>
          )}
          {result && (
            <>
              <dt>Got</dt>
              <dd>
                <code>{visible(result.text)}</code>
              </dd>
            </>
          )}
        </dl>
      </details>
      {result?.failure && <p className="fault">{visible(ownReason || result.failure)}</p>}
      {result?.pictures.map((id) => (
        <Picture key={id} id={id} />
      ))}
    </>
  );
}

function Picture({ id }: { id: number }) {
  const { value, problem } = useAnswer(`${id}`, () => ask('agentPicture', { id }));
  return value ? <img src={value} alt="What the call returned" /> : <p className="muted">{problem}</p>;
}
