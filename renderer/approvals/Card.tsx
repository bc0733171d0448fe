import { memo, useState } from 'react';
import type { ShownApproval } from '../../proxy/contract/operator.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { TaintOf } from '../grants/Taints.tsx';
import { useHost } from '../host/stores.ts';
import { Chips } from '../ui/Chips.tsx';
import { Countdown } from '../ui/Countdown.tsx';
import { Note } from '../ui/Note.tsx';
import { Arguments, nameOf } from './Arguments.tsx';
import { Bulky } from './Bulky.tsx';
import { ClientName } from './ClientName.tsx';
import { Decide } from './Decide.tsx';
import { Figures, JointTravel } from './PlanFacts.tsx';
import { Reading } from './Reading.tsx';
import { Steps } from './Steps.tsx';
import { planOf, touchCard } from './selection.ts';
import { labelOf, titleOf } from './words.ts';

export const Card = memo(function Card({ approval, waits }: { approval: ShownApproval; waits: boolean }) {
  const { id, client, server, tool, decision, preview, builtin, outsideGrant, findings, taint, bulky = [] } = approval;
  const plan = planOf(approval);
  const robot = useHost(({ model }) => model?.robot);
  const classes = useHost(
    ({ state }) => state?.pins.find((pin) => pin.server === server && pin.tool === tool)?.classes,
  );
  const [reachedEnd, setReachedEnd] = useState(false);
  // A plan is approved as the stage and its figures show it, and they cover every step.
  const read = reachedEnd || plan !== undefined;
  const sequence = plan && Array.isArray(approval.arguments.steps);
  const { steps, ...others } = approval.arguments;
  const tasks = plan?.title ? titleOf(approval).split('; ') : [titleOf(approval)];
  return (
    <article
      className={waits ? 'card' : 'card lapsed'}
      aria-label={labelOf(approval)}
      onWheel={touchCard}
      onPointerDown={touchCard}
      onKeyDown={touchCard}
    >
      <header>
        <code className="muted">{visible(`${server} / ${tool}`)}</code>
        {waits ? <Countdown until={approval.expiresAt} /> : <span className="muted">Not waiting</span>}
        <h3 className={tasks.length > 1 ? 'tasks' : undefined}>{tasks.join('\n')}</h3>
      </header>
      <Reading
        className="card-body"
        label="Request"
        read={read}
        onRead={setReachedEnd}
        appendix={plan && robot && <JointTravel plan={plan} joints={robot.joints} />}
      >
        <dl className="particulars">
          <dt>Asked by</dt>
          <dd>
            <ClientName client={client} />
          </dd>
          <dt>Gated by</dt>
          <dd>
            <code>{visible(decision.ruleId)}</code>
            <p className="muted">
              {decision.line && `Line ${decision.line}: `}
              {findings && decision.ruleId.startsWith('guard.')
                ? 'It cannot be sure of this call.'
                : visible(decision.reason)}
            </p>
          </dd>
          {taint && (
            <>
              <dt>Tainted by</dt>
              <dd>
                <TaintOf client={client} was={taint} />
              </dd>
            </>
          )}
          {outsideGrant && (
            <>
              <dt>Outside the grant</dt>
              <dd>{visible(outsideGrant)}</dd>
            </>
          )}
          {!builtin && classes && (
            <>
              <dt>Tool can</dt>
              <dd>
                <Chips names={classes} />
              </dd>
            </>
          )}
        </dl>
        {plan && <Figures plan={plan} />}
        {!builtin && preview && (
          <div>
            <h4 className="caption">The server says</h4>
            <p className="fenced">{visible(preview.summary)}</p>
          </div>
        )}
        {plan && <Steps plan={plan} given={sequence ? (steps as object[]) : undefined} units={preview?.units} />}
        {findings?.map(({ key, problem, mark }) => (
          <Note key={`${key} ${problem} ${mark}`} tone="waiting">
            <code>{nameOf(key)}</code> {problem}.
          </Note>
        ))}
        <Arguments values={sequence ? others : approval.arguments} units={preview?.units} findings={findings} />
        {bulky.map((argument, place) => (
          <Bulky key={argument.name ?? ''} id={id} place={place} bulky={argument} />
        ))}
        {!preview && Object.keys(approval.arguments).length + bulky.length === 0 && (
          <p className="muted">It takes no arguments.</p>
        )}
      </Reading>
      <Decide approval={approval} read={read} waits={waits} />
    </article>
  );
});
