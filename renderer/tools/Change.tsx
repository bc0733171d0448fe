import { Eye } from 'lucide-react';
import { useCallback, useMemo, useRef } from 'react';
import { stableJson } from '../../proxy/contract/canonical.ts';
import { type BlockedTool, CHANGE_KINDS, mayGoTogether, shownVersion } from '../../proxy/contract/tools.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { send } from '../host/connection.ts';
import { useConnected } from '../host/stores.ts';
import { AnswerButton } from '../ui/AnswerButton.tsx';
import { ArmedButton } from '../ui/ArmedButton.tsx';
import { Diff } from '../ui/Diff.tsx';
import { Note } from '../ui/Note.tsx';
import { Review } from '../ui/Review.tsx';
import { changeKey, useReviewed } from './reviewed.ts';
import { useSeen } from './useSeen.ts';

/** `amongOthers` is whether several changes wait, so that approving them together is on offer. */
export function Change({ pin, amongOthers }: { pin: BlockedTool; amongOthers: boolean }) {
  const { server, tool, fingerprint, classes, change } = pin;
  const { pinned, offered, kind, gains, finding, keptBlocked } = change;
  const [name, shown, key] = [visible(`${server} / ${tool}`), shownVersion(pin), changeKey(pin)];
  const connected = useConnected();
  const reviewed = useReviewed((keys) => key in keys);
  const body = useRef<HTMLDivElement>(null);
  const markReviewed = useCallback(() => useReviewed.setState({ [key]: true }), [key]);
  useSeen(body, mayGoTogether(pin) && !reviewed, markReviewed);
  const texts = useMemo(
    () => ({ before: pinned ? stableJson(pinned, 2) : '', after: stableJson(offered, 2) }),
    [pinned, offered],
  );
  const answers = (
    <>
      {amongOthers && !keptBlocked && (
        <span className="status muted grow">
          {reviewed && <Eye />}
          {CHANGE_KINDS[kind].alone ? 'Needs an approval of its own' : reviewed ? 'Reviewed' : 'Not yet reviewed'}
        </span>
      )}
      <AnswerButton disabled={keptBlocked} onPress={() => send('keepBlocked', shown)}>
        Keep blocked
      </AnswerButton>
      <ArmedButton subject={fingerprint} blocked={!connected} onPress={() => send('approvePin', shown)}>
        Re-approve
      </ArmedButton>
    </>
  );
  const what = CHANGE_KINDS[kind].label + (kind === 'new' ? ` (${classes.join(', ')})` : '');
  return (
    <Review
      label={name}
      heading={<code>{name}</code>}
      status={`${what}, ${keptBlocked ? 'kept blocked' : 'calls are refused'}`}
      due={!keptBlocked}
      answers={answers}
    >
      <div ref={body} className="change">
        {finding && <Note tone="fault">{visible(finding)}</Note>}
        {gains.map((gain) => (
          <Note key={gain} tone="waiting">
            {visible(gain)}
          </Note>
        ))}
        <Diff {...texts} />
      </div>
    </Review>
  );
}
